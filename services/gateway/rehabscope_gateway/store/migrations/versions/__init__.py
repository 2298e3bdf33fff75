"""The revisions of the database, one for each format version."""
