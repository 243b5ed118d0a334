class Queries:
    pass
