from tapewalk.engine.family import Family

nn = Family("nn")
