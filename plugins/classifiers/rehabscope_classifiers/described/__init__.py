"""Names exercises by the catalogue's descriptions of them, and splits a long recording into its sets."""
