from tests.memory.accounts.conftest import team  # noqa: F401
from tests.memory.admin.conftest import desk  # noqa: F401
