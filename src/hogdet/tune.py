import os
def T(name, default):
    v = os.environ.get("T_" + name)
    return default if v is None else type(default)(v)
