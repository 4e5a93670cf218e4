"""Reading and writing the files of event cameras."""
