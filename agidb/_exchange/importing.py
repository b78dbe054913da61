def import_file():
    pass
