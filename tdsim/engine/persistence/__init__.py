"""The database file, whose format docs/database-file.md sets out.

lock         keeps a second session out
container    the SQLite file, its checksums and its failures
entries      what the file says of each object: its SQL, and what SHOW leaves out
statistics   histograms as JSON
blocks       rows as Arrow blocks, and what a commit changed in a table
records      reads and writes one object's entry, statistics and rows
definitions  an entry to a definition, without the rules that CREATE applies
rebuilding   records to a catalog and subtables, on any number of AMPs
file         opens a file, and writes each commit
"""
