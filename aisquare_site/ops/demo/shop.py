"""The demo's small project, and the changes that its coders make to it."""

_CART = "<h1>Cart</h1>\n{}<button>Pay</button>\n"
_FIELD, _BANNER = '<input name="coupon">\n', "<p>Ten off with WINTER</p>\n"
_CHECKOUT = "from coupons import OFF\nfrom prices import {0}\n\nDUE = {0}('tea') - OFF['WINTER']\n"

FIRST = {
    ".gitignore": "__pycache__/\n",
    "cart.html": _CART.format(""),
    "prices.py": "def price(item):\n    return 450\n",
    "check.py": (
        "import pkgutil\nimport sys\n\nsys.tracebacklimit = 0\n"
        "for module in pkgutil.iter_modules(['.']):\n    __import__(module.name)\n"
    ),
}
MODEL = {"coupons.py": "OFF = {'WINTER': 10}\n"}
# These two change the same line.
FIELD = {"cart.html": _CART.format(_FIELD)}
BANNER = {"cart.html": _CART.format(_BANNER)}
BANNER_AND_FIELD = {"cart.html": _CART.format(_BANNER + _FIELD)}
# Each of these two passes the check, and together they fail it.
RENAME = {"prices.py": "def cents(item):\n    return 450\n"}
CHECKOUT = {"checkout.py": _CHECKOUT.format("price")}
CHECKOUT_RENAMED = {"checkout.py": _CHECKOUT.format("cents")}
