from tapewalk.engine.family import Family

linalg = Family("linalg")
