"""Adds a file's word counts to counts.db."""
import sqlite3
import sys
from pathlib import Path

from wordcount import count

with sqlite3.connect("counts.db") as database:
    database.execute("CREATE TABLE IF NOT EXISTS counts (word TEXT, times INTEGER)")
    database.executemany("INSERT INTO counts VALUES (?, ?)", count(Path(sys.argv[1]).read_text()).items())
database.close()
