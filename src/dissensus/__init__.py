"""Compare masks and labels from several people or algorithms, with no single ground truth."""

# Nothing is imported yet: the command line runs this file before it can catch Ctrl-C.


def __getattr__(name: str) -> object:
    """Load an exported name on first use. They are listed in __init__.pyi."""
    import lazy_loader

    load, _, exported = lazy_loader.attach_stub(__name__, __file__)
    globals().update(__getattr__=load, __all__=exported)
    return exported if name == "__all__" else load(name)


def __dir__() -> list[str]:
    from dissensus import __all__ as exported

    return list(exported)
