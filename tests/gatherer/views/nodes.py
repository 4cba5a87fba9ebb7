from gatherer.views.plan import Join, Policy, Source


def primary(name, identifiers=("title",), **more):
    return Source(name, more.pop("site", name.lower()), identifiers=identifiers, **more)


def dependent(name, master, on=("title", "title"), policy=Policy.TRIGGERING, **join):
    return Source(name, name.lower(), policy=policy, master=master, join=Join((on,), **join))
