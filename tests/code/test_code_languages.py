"""Each sample marks every use of some symbols, and the graph must find those and no others."""

import pytest
from code_samples import marked, places, write

PYTHON = {
    "src/shop/__init__.py": "from .tax import levy as duty\nfrom .cart import *\n",
    "src/shop/tax.py": """
        def levy(amount):
            return levy(amount - 1)  # calls tax.levy

        def traced(function):
            return function

        RATE = 2
        """,
    "src/shop/cart.py": """
        from typing import Optional
        from . import tax
        from .tax import levy as charge, traced, RATE

        class Base:
            def __init__(self):
                self.total()  # maybe Cart.total
            def total(self):
                return RATE  # calls RATE
            def levy(self):
                return charge(1)  # calls tax.levy
            @classmethod
            def make(cls):
                return cls()  # calls Base.__init__

        class Cart(Base):
            @traced  # calls traced
            def total(self):
                super().total()
                return self.levy()  # calls Base.levy
            @property
            def twin(self) -> "Cart":
                return self

        class Till:
            def __init__(self, cart: Optional["Cart"] = None):
                self.cart = cart
                self.spare = Cart()  # calls Base.__init__
            def ring(self, carts: list[Cart], named: dict[str, Cart], other: Cart | None):
                self.cart.total()  # calls Cart.total
                self.spare.twin.total()  # calls Cart.total
                [cart.total() for cart in carts]  # calls Cart.total
                named.get("a").total()  # calls Cart.total
                other.total()  # calls Cart.total
                return map(tax.levy, carts)  # calls tax.levy
        """,
    "plain/app.js": "",
    "plain/notes.py": "def note(): pass\n",
    "use.py": "from plain import notes\nnotes.note()  # calls note\n",
    "scripts/run.py": """
        import json
        import shop.tax
        import shop.tax as t
        from shop import duty, Cart, Base

        def made():
            return Cart()  # calls Base.__init__

        def run(thing, levy):
            shop.tax.levy(1)  # calls tax.levy
            t.levy(1)  # calls tax.levy
            duty(1)  # calls tax.levy
            levy(1)
            json.levy(1)
            thing.levy()  # named Base.levy
            "text".total()
            made().total()  # calls Cart.total
            if isinstance(thing, Cart):
                thing.total()  # calls Cart.total
            with made() as cart:
                cart.total()  # calls Cart.total
            cart = json.loads("1")
            cart.total()  # named Cart.total
        """,
}

TYPESCRIPT = {
    "tsconfig.json": '{ // a comment\n"compilerOptions": {"paths": {"@/*": ["./src/*"]},},}',
    "packages/kit/package.json": '{"name": "@shop/kit", "main": "dist/index.js"}',
    "packages/kit/src/index.ts": "export default function wrap() {}\n",
    "src/tax.ts": """
        export function levy(n: number): number;
        export function levy(n: any) { return n; }
        export const round = (n: number) => levy(n);  // calls tax.levy
        """,
    "src/index.ts": 'export { levy as duty } from "./tax.js";\nexport * from "./cart";\n',
    "src/cart.ts": """
        import * as tax from "./tax";
        export interface Priced { total(): number }
        export class Base { constructor() {} levy() {} }
        export class Cart extends Base implements Priced {
          constructor() { super(); }  // calls Base.constructor
          total() { this.levy(); return 1; }  // calls Base.levy
          later = () => ({ next: () => this.total() });  // calls Cart.total
        }
        export async function load(): Promise<Cart[]> { return [tax.levy(1)]; }  // calls tax.levy
        """,
    "src/ui/App.tsx": """
        import { duty, Cart, load, Priced } from "@/index";
        import renamed from "@shop/kit";
        const Row = ({ cart }: { cart: any }) => <p>{duty(1)}</p>;  // calls tax.levy
        export class Till {
          constructor(private cart: Cart) {}
          async ring(priced: Priced, thing: any, levy: () => void) {
            this.cart.total();  // calls Cart.total
            for (const one of await load()) one.total();  // calls Cart.total
            (thing as Cart).total();  // calls Cart.total
            priced.total();  // maybe Cart.total
            thing.levy();  // named Base.levy
            levy();
            renamed();  // calls wrap
            let late;
            { late = new Cart(); }
            late.total();  // calls Cart.total
            return <Row cart={1} />;  // calls Row
          }
        }
        """,
}

JAVASCRIPT = {
    "tax.js": """
        function levy(n) { return n; }
        exports.round = function (n) { return n; };
        module.exports.duty = levy;  // calls tax.levy
        """,
    "cart.js": """
        const { duty: charge, round } = require("./tax");
        module.exports = Cart;  // calls cart.Cart
        function Cart() {}
        Cart.prototype.total = function () {
          return charge(1);  // calls tax.levy
        };
        Cart.prototype.levy = function () {
          this.total();  // calls Cart.total
          return round(1);  // calls round
        };
        """,
    "api.js": """
        const api = { get() { return this.put(); }, put: () => 1 };  // calls api.put
        function send() {}
        module.exports = { api, send };  // calls api.js:send
        """,
    "main.mjs": """
        import Basket from "./cart.js";
        const { api, send } = require("./api");
        const basket = new Basket();  // calls cart.Cart
        basket.total();  // calls Cart.total
        basket.levy();
        require("./tax").round(2);  // calls round
        api.put();  // calls api.put
        const other = { send() { send(); } };  // calls api.js:send
        """,
}

GO = {
    "go.mod": "module example.com/shop\n",
    "tax/tax.go": "package tax\n\nfunc Levy(n int) int { return n }\n",
    "tax/more.go": "package tax\n\nfunc twice() int { return Levy(2) } // calls tax.Levy\n",
    "cart/cart.go": """
        package cart

        import duty "example.com/shop/tax"

        type Priced interface{ Total() int }
        type Base struct{}
        type Cart struct {
            *Base
            Levy func()
            Next *Cart
        }

        func New() (*Cart, error) {
            return &Cart{Levy: nil}, nil
        }
        func (b *Base) Reset() { duty.Levy(1) } // calls tax.Levy
        """,
    "cart/total.go": """
        package cart

        func (c *Cart) Total() int {
            c.Levy()
            c.Reset()             // calls Base.Reset
            return c.Next.Total() // calls Cart.Total
        }
        """,
    "main.go": """
        package main

        import (
            "example.com/shop/cart"
            "example.com/shop/tax"
            "other.org/sum"
        )

        func run(all []*cart.Cart, priced cart.Priced, outside sum.Sum) {
            c, err := cart.New()
            c.Total() // calls Cart.Total
            for _, one := range all {
                one.Total() // calls Cart.Total
            }
            priced.Total() // maybe Cart.Total
            outside.Total()
            apply(tax.Levy) // calls tax.Levy
        }
        """,
}

RUST = {
    "Cargo.toml": '[package]\nname = "my-shop"\n',
    "src/lib.rs": "pub mod cart;\nmod tax;\npub use self::tax::levy as duty;\n",
    "src/tax.rs": """
        pub fn levy(n: u32) -> u32 { n }
        #[cfg(test)]
        mod tests {
            use super::*;
            fn works() { assert_eq!(levy(1), 1); } // calls tax.levy
        }
        """,
    "src/cart/mod.rs": """
        mod total;
        use crate::tax::{self, levy as charge};
        pub trait Priced { fn price(&self) -> u32; }
        pub struct Cart { next: Option<Box<Cart>> }
        impl Cart {
            pub fn new() -> Result<Self, ()> { todo!() }
            pub fn levy(&self) -> u32 {
                charge(1); // calls tax.levy
                tax::levy(1); // calls tax.levy
                super::tax::levy(1); // calls tax.levy
                Self::new(); // calls Cart.new
                self.next.as_ref().unwrap().price() // calls Cart.price
            }
        }
        """,
    "src/cart/total.rs": """
        use super::{Cart, Priced};
        impl Priced for Cart {
            fn price(&self) -> u32 { self.levy() } // calls Cart.levy
        }
        fn sum<T: Priced>(one: &T, other: &dyn Priced, all: Vec<Cart>) {
            one.price(); // maybe Cart.price
            other.price(); // maybe Cart.price
            for cart in all.iter() { cart.price(); } // calls Cart.price
        }
        """,
    "tests/shop.rs": """
        use my_shop::cart::Cart;
        fn works() {
            let cart = Cart::new()?; // calls Cart.new
            println!("{}", cart.price()); // calls Cart.price
            let cart = cart.levy(); // calls Cart.levy
            cart.levy();
            my_shop::duty(1); // calls tax.levy
        }
        """,
}

DART = {
    "pubspec.yaml": "name: shop\n",
    "lib/shop.dart": "export 'src/cart.dart';\nexport 'src/tax.dart';\n",
    "lib/src/tax.dart": "int levy(int n) => n;\n",
    "lib/src/cart.dart": """
        import 'tax.dart' as tax;
        import 'tax.dart';
        part 'till.dart';
        abstract class Base {
          int total();
          int levy() => tax.levy(1); // calls tax.levy
          void show() { total(); } // maybe Cart.total
        }
        class Cart extends Base {
          Cart();
          Cart.empty();
          Cart get twin => Cart(); // calls Cart.new
          int total() {
            levy(); // calls Base.levy
            return super.levy(); // calls Base.levy
          }
        }
        """,
    "lib/src/till.dart": """
        part of 'cart.dart';
        class Till {
          final Cart? cart;
          Till(this.cart);
          Future<List<Cart>> all() async => [];
          void ring() async {
            cart!.twin.total(); // calls Cart.total
            for (final one in await all()) { one.total(); } // calls Cart.total
            levy(1); // calls tax.levy
          }
        }
        """,
    "bin/main.dart": """
        import 'package:shop/shop.dart';
        extension Twice on Cart {
          int twice() => total(); // calls Cart.total
        }
        void main(dynamic thing) {
          final cart = Cart.empty(); // calls Cart.empty
          cart.twice(); // calls twice
          cart..show()..total(); // calls Cart.total
          new Cart().total(); // calls Cart.total, Cart.new
          thing.levy(); // named Base.levy
          [1].map(levy); // calls tax.levy
        }
        """,
}

SAMPLES = {
    "python": PYTHON,
    "typescript": TYPESCRIPT,
    "javascript": JAVASCRIPT,
    "go": GO,
    "rust": RUST,
    "dart": DART,
}


@pytest.mark.parametrize("language", SAMPLES)
def test_the_marked_uses_are_found_and_no_others(db, tmp_path, language):
    root = write(tmp_path / "repo", SAMPLES[language])
    assert db.code.index(root).syntax_errors == ()
    wrong = []
    for name, groups in marked(root).items():
        found = db.code.callers(name, root=root)
        for group, expected in groups.items():
            given = set(places(getattr(found, group)))
            wrong += [f"{name}, {group}: extra {place}" for place in given - expected]
            wrong += [f"{name}, {group}: missed {place}" for place in expected - given]
    assert not wrong, "\n".join(wrong)
