"""What the gateway keeps: records in a database, and files in an object store."""
