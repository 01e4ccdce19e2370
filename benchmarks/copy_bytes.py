"""The floor for a folder of records: copy_bytes.py read FOLDER, or write PICKLE FOLDER."""

import os
import pickle
import sys

if sys.argv[1] == "read":
    for entry in os.scandir(sys.argv[2]):
        with open(entry.path, "rb") as file:
            file.read()
else:
    with open(sys.argv[2], "rb") as file:
        contents = pickle.load(file)
    os.makedirs(sys.argv[3])
    for name, data in contents.items():
        with open(os.path.join(sys.argv[3], name), "wb") as file:
            file.write(data)
