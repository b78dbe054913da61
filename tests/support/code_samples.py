"""Small repositories for the tests of the code graph."""

import re
import subprocess
import textwrap

_MARK = re.compile(r"(?:#|//) (calls|maybe|named) (.+)$")
_GROUPS = {"calls": "callers", "maybe": "dispatched", "named": "by_name"}


def write(root, files):
    for path, content in files.items():
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        file.write_bytes(textwrap.dedent(content).lstrip("\n").encode() if is_text else content)
    return root


def places(uses):
    return [(use.user.path, use.line) for use in uses]


def marked(root):
    """By symbol and group, the lines that end in a comment such as `# calls levy, Cart.total`."""
    found = {}
    for file in sorted(file for file in root.rglob("*") if file.is_file()):
        for number, line in enumerate(file.read_text().split("\n"), 1):
            if mark := _MARK.search(line):
                for name in mark[2].split(", "):
                    groups = found.setdefault(name, {group: set() for group in _GROUPS.values()})
                    groups[_GROUPS[mark[1]]].add((file.relative_to(root).as_posix(), number))
    return found


def git(root, *arguments, date="2024-03-01T10:00:00+00:00"):
    settings = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com", "-c", "commit.gpgsign=0"]
    dated = [f"--date={date}"] * (arguments[0] == "commit")
    command = ["git", "-C", root, *settings, *arguments, *dated]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


SHOP = {
    "shop/__init__.py": "from .tax import levy\n",
    "shop/tax.py": '''
        """Taxes on an order."""

        import math

        RATE = 0.2


        def levy(amount):
            """The tax that is due, rounded up."""
            return math.ceil(amount * RATE)
        ''',
    "shop/cart.py": """
        from shop.tax import levy as charge


        class Cart:
            def total(self):
                return 100 + charge(100)


        def checkout(cart: Cart):
            return cart.total()
        """,
    "shop/army.py": """
        class Army:
            def levy(self):
                return "troops"


        def march(army: Army, ally):
            return army.levy() + ally.levy()
        """,
    "tests/test_cart.py": """
        from shop.cart import Cart, checkout


        def test_checkout():
            assert checkout(Cart())
        """,
}
