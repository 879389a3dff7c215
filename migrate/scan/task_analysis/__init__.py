"""What a task does at run time: the dates that it reads, and the tables and paths that it accesses."""
