"""Random expressions and statements over the variables of the template in `programs`."""

import random
from contextlib import contextmanager

_INTS, _LONGS, _REALS = ("a", "b", "t", "u"), ("c", "z"), ("d", "e")
_INT_EDGES = (0, 1, -1, 2, 3, 7, 31, 32, 100, 255, 65536, "Integer.MAX_VALUE", "Integer.MIN_VALUE")
_LONG_EDGES = ("-1L", "0x80000000L", "0xFFFFFFFFL", "Long.MAX_VALUE", "Long.MIN_VALUE")
_REAL_EDGES = ("0.0", "-0.0", "1.0", "Double.NaN", "1 / 0.0", "Double.MIN_VALUE", "0x1p63")
_FLOAT_EDGES = ("0.1f", "-0.0f", "0x1p24f", "0x1p31f", "Float.NaN", "Float.MAX_VALUE")
_CAUGHT = ("ArithmeticException", "IndexOutOfBoundsException", "RuntimeException")


class Generator:
    def __init__(self, seed):
        self._random = random.Random(seed)
        self._counters = []
        self._names = 0

    def pick(self, *choices):
        """Each choice is a string, or a function that makes one."""
        choice = self._random.choice(choices)
        return choice() if callable(choice) else choice

    def chance(self, probability):
        return self._random.random() < probability

    def name(self, prefix):
        self._names += 1
        return f"{prefix}{self._names}"

    # Expressions

    def counter(self):
        return self.pick(*self._counters, *self._counters[-1:]) if self._counters else "n"

    def row_index(self):
        counter = self.counter()
        return self.pick(counter, counter, counter, f"{counter} + 1", f"n - {counter}", "0")

    def _index(self):
        i, j = self.counter(), self.counter()
        return self.pick(
            *(i, i, i, f"{i} + 1", f"{i} + {j}", f"2 * {i}", f"n - {i}", f"{i} + a", "b", "3"),
            f"{i} - 1" if self.chance(0.5) else f"{i} + n",
            lambda: f"({self.int(1)}) & 7",
        )

    def box(self):
        return self.pick("p", "q", "r", "r", lambda: f"boxes[{self.row_index()}]")

    def int_place(self):
        return self.pick(
            *_INTS,
            lambda: f"{self.pick('xs', 'ys')}[{self._index()}]",
            lambda: f"{self.pick('xs', 'ys', 'bs')}[{self._index()}]",
            lambda: self.pick(f"{self.box()}.i", "count"),
        )

    def real_place(self):
        return self.pick(
            *_REALS,
            lambda: f"{self.pick('us', 'vs')}[{self._index()}]",
            lambda: f"{self.pick('m', 'w')}[{self.row_index()}][{self.row_index()}]",
            lambda: f"{self.box()}.{self.pick('x', 'y')}",
        )

    def int(self, depth=2):
        if depth <= 0 or self.chance(0.2):
            return self.pick(self.int_place, self.counter, lambda: f"({self.pick(*_INT_EDGES)})")
        x, y = self.int(depth - 1), self.int(depth - 1)
        return self.pick(
            f"({x} {self.pick('+', '-', '*')} {y})",
            f"({x} {self.pick('+', '-', '&', '|', '^', '<<', '>>', '>>>')} {y})",
            f"({x} {self.pick('/', '%')} {self.pick(y, 'a', 'b', '3', '8', '-7')})",
            f"Math.{self.pick('min', 'max', 'min', 'max', 'floorMod', 'floorDiv')}({x}, {y})",
            f"{self.pick('Math.abs', 'Integer.bitCount', '(byte) ', '(char) ', '(short) ')}({x})",
            lambda: f"({self.condition(depth - 1)} ? {x} : {y})",
            lambda: f"(int) {self.pick(self.long(depth - 1), self.real(depth - 1))}",
            lambda: self.pick(f"s.apply({x})", f"twice({x}, b & 3)", f"{self.box()}.first"),
            lambda: self.pick("xs.length", f"Integer.valueOf({x}).hashCode()", "r.bump()"),
            lambda: self.pick(
                *("(+boxed)", "v.left()", "text.length()"),
                lambda: f"(+text.charAt({self.row_index()}))",
                lambda: f"(int) {self.float(depth - 1)}",
                lambda: f"Long.compare({self.long(0)}, {self.long(0)})",
            ),
        )

    def long(self, depth=2):
        if depth <= 0 or self.chance(0.3):
            edge = f"({self.pick(*_LONG_EDGES)})"
            return self.pick(*_LONGS, edge, "v.right()", lambda: f"((long) {self.int(0)})")
        x, y = self.long(depth - 1), self.pick(self.long(depth - 1), self.int(depth - 1))
        operator = self.pick("+", "-", "*", "/", "%", "^", "<<", ">>>", ">>")
        return self.pick(f"({x} {operator} {y})", lambda: f"((long) {self.real(depth - 1)})")

    def real(self, depth=2):
        if depth <= 0 or self.chance(0.2):
            other = self.pick("0.25", f"({self.pick(*_REAL_EDGES)})", "((double) f)")
            return self.pick(*[self.real_place] * 4, other, lambda: f"((double) {self.int(0)})")
        x, y = self.real(depth - 1), self.real(depth - 1)
        return self.pick(
            *[f"({x} {self.pick('+', '-', '*', '*', '/')} {y})"] * 5,
            f"Math.{self.pick('min', 'max')}({x}, {y})",
            f"{self.pick('Math.sqrt', 'Math.abs', 'Math.floor', '- ', '(float) ')}({x})",
            lambda: f"({self.condition(depth - 1)} ? {x} : {y})",
            lambda: f"dot({self.pick('us', f'm[{self.row_index()}]')}, vs, n)",
        )

    def float(self, depth=2):
        if depth <= 0:
            wider = self._random.choice((self.int, self.long, self.real))(0)
            return self.pick("f", f"({self.pick(*_FLOAT_EDGES)})", f"((float) {wider})")
        x, y = self.float(depth - 1), self.float(0)
        return self.pick(
            *[f"({x} {self.pick('+', '-', '*', '/', '%')} {y})"] * 2,
            f"Math.{self.pick('min', 'max')}({x}, {y})",
            f"({x} {self.pick('<', '>=', '==')} {y} ? f : {y})",
        )

    def condition(self, depth=1):
        relation = self.pick("<", "<=", ">", ">=", "==", "!=")
        value = self.pick(lambda: self.int, lambda: self.int, lambda: self.real, lambda: self.long)
        simple = f"{value(depth)} {relation} {value(0)}"
        if depth <= 0:
            return simple
        return self.pick(
            *(simple, simple, simple, f"!({simple})", "p == q", "s instanceof Adder", "a > 1000"),
            lambda: f"({simple} {self.pick('&&', '||')} {self.condition(depth - 1)})",
        )

    # Statements

    def block(self, depth, most=3):
        return [self._statement(depth) for _ in range(self._random.randint(1, most))]

    def _statement(self, depth):
        simple = (self.assignment,) * 6 + (self._objects,) * 2
        simple += (self._jump, self._reread, self._values)
        if depth <= 0:
            return self.pick(*simple)
        nested = (self._if, self._if, self._switch, self._try, self._locked)
        loops = (self.loop,) * 5 + (self._nest,) * 2 + (self._machine,)
        loops *= len(self._counters) < 3
        choice = self._random.choice(simple + nested + loops)
        return choice() if choice in simple else choice(depth - 1)

    def assignment(self):
        return self.pick(
            lambda: f"{self.int_place()} {self.pick('+=', '^=', '-=', '*=')} {self.int()};",
            lambda: f"{self.pick('xs', 'ys')}[{self._index()}] = {self.int()};",
            lambda: f"{self.pick(*_INTS)} = {self.int()};",
            lambda: f"{self.real_place()} {self.pick('=', '+=', '+=', '-=')} {self.real()};",
            lambda: f"{self.real_place()} {self.pick('=', '+=', '*=')} {self.real()};",
            lambda: f"{self.pick(*_LONGS)} {self.pick('=', '+=')} {self.long()};",
        )

    def _reread(self):
        """Reads a place before and after a store that may or may not reach it."""
        i = self.row_index()
        place, alias = self._random.choice((("p.i", "q.i"), (f"xs[{i}]", f"ys[{i}]")))
        store = self.pick(f"{alias} = t + 1;", f"if ((b & 1) == 0) {place} = t + 1;")
        return f"{{ t += {place}; {store} z = z * 31 + {place}; }}"

    def _objects(self):
        return self.pick(
            lambda: f"r = new Box({self.int(1)}, {self.real(1)});",
            lambda: f"r = {self.box()}.plus({self.box()});",
            lambda: f"r = {self.condition(0)} ? r.plus(p) : {self.box()};",
            lambda: f"{self.box()}.next = {self.pick(self.box(), 'new Box(t, e)', 'null')};",
            lambda: f"if ({self.condition()}) escaped = r;",
            "if (r.next != null) r = r.next;",
            lambda: (
                f"{{ int[] pair = {{{self.int(1)}, u}}; pair[b & 1]++; t = pair[0] - pair[1]; }}"
            ),
            "{ int[] old = xs; xs = ys; ys = old; }",
            lambda: f"System.arraycopy(xs, {self.row_index()}, ys, 1, a & 3); ",
        )

    def _values(self):
        """Floats, boxes, records and strings. Only small boxes have an identity that is defined."""
        return self.pick(
            lambda: f"f {self.pick('=', '+=')} {self.float()};",
            lambda: f"f = {self.float(1)};",
            lambda: f"boxed {self.pick('=', '+=')} (int) {self.int(1)};",
            lambda: f"if (boxed == Integer.valueOf((byte) {self.int(0)})) u++;",
            lambda: f"v = {self.condition(0)} ? v.turned() : new Pair({self.int(1)}, z);",
            lambda: f"if ({self.condition(0)}) kept = {self.pick('v', 'boxed', 'z', 'e', 'f')};",
            lambda: self.pick(
                "if (kept instanceof Pair(int left, long right)) z += left ^ right;",
                "if (kept instanceof Number number) t += number.intValue();",
                "if (v.equals(kept)) u--;",
            ),
            lambda: self.pick(
                f'text = "k" + ({self.int(0)} & 7);',
                f"t += text.indexOf({self.pick(97, 233, 946)}, {self.counter()});",
                'switch (text) { case "k3" -> t++; case "" -> u++; default -> z++; }',
            ),
        )

    def _jump(self):
        jumps = ("break;", "continue;") * 2 * bool(self._counters)
        jump = self.pick(*jumps, "return t + z;", "throw new IllegalStateException();")
        return f"if ({self.condition()} && {self.condition(0)}) {jump}"

    def _if(self, depth):
        return (
            f"if ({self.condition()}) {{",
            self.block(depth),
            "} else {",
            self.block(depth, 1),
            "}",
        )

    def _switch(self, depth):
        keys = self.pick((0, 1, 2), (1, 7, 100))
        parts = [f"switch ({self.int(1)} {self.pick('& 3', '% 9', '')}) {{"]
        for key in keys:
            parts += [f"case {key}:", self.block(depth - 1, 2), self.pick("break;", "")]
        return *parts, "default:", self.block(0, 1), "}"

    def _machine(self, depth):
        """A loop around a `switch` whose cases choose the next one, as in an interpreter."""
        state = self.name("state")

        def body():
            parts = [f"switch ({state}) {{"]
            for key in range(3):
                following = self.pick(key + 1, key + 1, 0, f"xs[{self.counter()}] & 3")
                parts += [f"case {key}:", self.block(0, 1), f"{state} = {following}; break;"]
            return [(*parts, f"default: {state} = b & 1; }}")]

        return f"{{ int {state} = 0;", *self.loop(depth, body), "}"

    def _try(self, depth):
        catch = f"}} catch ({self.pick(*_CAUGHT)} {self.name('error')}) {{"
        return (
            "try {",
            self.block(depth),
            self.pick(catch, catch, "} finally {"),
            self.block(0, 2),
            "}",
        )

    def _locked(self, depth):
        return f"synchronized ({self.pick('r', 'p', 'this')}) {{", self.block(depth), "}"

    def _header(self, i, plain):
        """A loop's opening, in which `i` is an int that stays small."""
        outer, j = self.counter(), self.name("j")
        upward = f"for (int {i} = {self.pick(0, 0, 0, 1, outer)}; {i} < n; {i}++) {{"
        if plain and self.chance(0.85):
            return upward
        return self.pick(
            *(upward, upward, upward),
            f"for (int {i} = 0; {i} <= {outer}; {i} += {self.pick(1, 2, 3)}) {{",
            f"for (int {i} = n - 1; {i} {self.pick('>=', '>')} 0; {i}--) {{",
            f"for (int {i} = 0; {i} < {self.pick('m.length - 1', 'boxes.length', '4')}; {i}++) {{",
            f"for (int {i} = 0; {i} < n; {i} += 1 + (a & 3)) {{",
            f"for (int {i} = 1; {i} < n; {i} *= 2) {{",
            f"for (long {j} = c, {j}s = c; {j} - {j}s < n && count++ % 50 != 0; {j}++) "
            f"{{ int {i} = (int) {j} & 3;",
            f"for (int {j} = Integer.MAX_VALUE - n; {j} > 0 && n > 0; {j}++) "
            f"{{ int {i} = Integer.MAX_VALUE - {j};",
        )

    @contextmanager
    def inside(self, counter):
        """What is made meanwhile stands in a loop with this counter."""
        self._counters.append(counter)
        yield
        self._counters.pop()

    def loop(self, depth, body=None):
        counter = self.name("i")
        header = self._header(counter, plain=body is not None)
        with self.inside(counter):
            return header, body() if body else self.block(depth), "}"

    def _nest(self, depth):
        """Plain loops around arithmetic on arrays, which the nest optimiser can take on."""

        def body():
            if len(self._counters) < self._random.randint(2, 3):
                before = [f"e = {self.real_place()};"] * self.chance(0.3)
                after = [f"{self.real_place()} = e;"] * self.chance(0.4)
                return [*before, self._nest(depth), *after]
            return [self.kernel() for _ in range(self._random.randint(1, 2))]

        return self.loop(depth, body)

    def kernel(self):
        i, j, k = (self.counter() for _ in range(3))
        x, y = self.pick("xs", "ys"), self.pick("xs", "ys")
        return self.pick(
            lambda: f"{self.real_place()} += {self.real_place()} * {self.real_place()};",
            f"e += m[{i}][{j}] * w[{j}][{k}];",
            f"m[{i}][{j}] {self.pick('+=', '-=')} w[{i}][{k}] * {self.pick('w', 'm')}[{k}][{j}];",
            f"m[{i}][{j} + 1] = 0.25 * (w[{i} + 1][{j}] + {self.pick('w', 'm')}[{i}][{j}]);",
            f"{x}[{j} + 1] = Math.min({y}[{j}] + (bs[{i}] == bs[{j}] ? 0 : 1), {x}[{j}] + 1);",
            f"t = Math.max(t, {x}[{j}] = {y}[{j} + 1] + {i} - u);",
            f"boxes[{j}].y -= (boxes[{i}].x - boxes[{j}].x) * d;",
            f"z += (c + {x}[{j}]) % b;",
        )
