"""Shapes that one pass waits for and free statements hardly ever take, with random parts.

Each function takes a `statements.Generator` and returns one statement. The fields that they use are
in Driver.java. `xs`, `ys`, `us` and `vs` usually have at least 16 elements.
"""

_ARGUMENTS = "n, {}, b, c, d, xs, ys, us, vs, bs, m, w, boxes, p, q, s"


def _block(*parts):
    return "{", *parts, "}"


def _search(g):
    """For the builder's unrolling. Deeper calls return before the rest of the program."""
    with g.inside("move"):
        call = f"z += run({_ARGUMENTS.format(g.pick('a', 'a + move', 't'))});"
        moved = ["table[move]++;", f"{{ depth++; {call} depth--; }}", "table[move]--;"]
        moved.insert(g.pick(0, 2, 3), g.pick(g.assignment, "t += move;", "if (t > 40) break;"))
    return _block(
        f"if (depth < 2) for (int move = 0; move < {g.pick(3, 4, 7)}; move++) {{",
        f"if (table[move] < {g.pick(1, 2)} && (roll() & 3) == 0) {{",
        moved,
        "}}",
        ["if (depth > 0) return t + z;"],
    )


def _final_reads(g):
    """For `finals`."""
    steps = []
    for _ in range(8):
        place = f"table[{g.pick(0, 3, 15, 'a & 7', 'b', 't & 15')}]"
        use = g.pick(f"t += {place};", f"{place} ^= u++;", "z = z * 3 + table.length;")
        steps.append(f"{{ {use} touch({g.pick('a', 'b', '0', '1')}); }}")
    return _block(steps)


def _interpreter(g):
    """For `threading`, which needs six cases that mostly follow each other in one order."""
    turns = g.pick("xs.length", "n + 14")
    parts = ["int state = 0;", f"for (int pc = 0; pc < {turns}; pc++) switch (state) {{"]
    with g.inside("pc"):
        for key in range(6):
            usual = (key + 1) % 7
            following = g.pick(usual, usual, usual, f"xs[pc] < 4 ? xs[pc] : {usual}")
            light = g.pick("t += pc;", "z = z * 3 + t;", "u ^= ys[pc];", "r = r.plus(p);")
            free = f"if ((pc & 7) == {key}) {{", g.block(0, 1), "}"
            work = [light, *[free] * g.chance(0.3)]
            parts += [f"case {key}: state = {following};", work, "break;"]
    return _block(*parts, "default: state = b & 1; }")


def _residues(g):
    """For `residues`."""
    modulus = g.pick("97", "1000000007", "(b + 60)", "(a * 9)")
    return _block(
        "for (int k = 2; k < xs.length; k++)",
        g.pick(
            f"xs[k] = (xs[k] + xs[k - 1]) % {modulus};",
            f"xs[k] = (ys[k] + xs[k - 1] + xs[k - 2]) % {modulus};",
            f"t = (t - ys[k] + {modulus}) % {modulus};",
            f"z = (z + xs[k] + ys[k - 1]) % {modulus};",
        ),
    )


def _axes(g):
    """For `unrolling`, and with the field `axes` for `guessed_unrolling`."""
    with g.inside("row"), g.inside("axis"):
        body = ["e += us[row + axis] * vs[axis];", g.pick(g.kernel, g.assignment)]
    limit = g.pick(2, 3, 4, "axes", "axes", "axes")
    loops = f"for (int row = 0; row < n; row++) for (int axis = 0; axis < {limit}; axis++) {{"
    return loops, body, "}"


def _pairs(g):
    """For `packing`."""
    body = [
        "one.y -= gap * d;",
        g.pick("other.y += gap * d;", "other.x *= 0.5;", "other.i += one.i;", "e += gap;"),
    ]
    return (
        "usesCrowd = true;",
        "for (int k = 0; k < crowd.length; k++) { Box one = crowd[k];",
        f"for (int l = {g.pick(0, 0, 'k >> 2')}; l < crowd.length; l++) {{",
        "Box other = crowd[l]; double gap = one.x - other.x;",
        body,
        "}}",
    )


def _window(g):
    """For `neighbours`."""
    array, base = g.pick("xs", "ys", "bs"), g.pick("a", "b", "n", "t")
    places = [f"{array}[{base} + {g.pick(offset, offset, -offset)}]" for offset in range(4)]
    steps = [g.pick(f"u = u * 3 + {place};", f"{place} += u;") for place in places]
    steps.insert(g.pick(1, 2, 3), g.block(0, 1)[0])
    return _block(steps)


def _descent(g):
    """For `prefetching`."""
    return _block(
        f"int wanted = {g.pick('roll() & 15', 'a', 'b')};",
        "for (Tree at = tree; at != null; ) { if (at.key().i < wanted) {",
        ["e += at.key().x;"],
        "at = at.right(); } else {",
        [g.assignment()],
        "at = at.left(); } }",
    )


def _filter(g):
    """For `branches` and `diverting`: a test that nothing predicts, around stores."""
    steps = (
        *(
            "ys[taken++] = xs[k];",
            "us[taken] = vs[k];",
            "bs[k] = (byte) taken++;",
            "xs[k] = ys[k];",
        ),
        *("p.i += k;", "t += q.i;", "u += xs[k];", "p.next = q;", "escaped = p;", "count++;"),
    )
    yes, no = ([g.pick(*steps) for _ in range(g.pick(*sizes))] for sizes in ((1, 2, 3), (0, 1, 1)))
    rare = g.pick("", "", "if (xs[k] > ys[k])")
    return _block(
        "int taken = 0;",
        "for (int k = 0; k < n + 12; k++) if (xs[k] < ys[k]) {",
        yes,
        f"}} else {rare} {{",
        no,
        "} else { z++; if (k > 9) break; }" if rare else "}",
        "t += taken;",
    )


def _litter(g):
    """For `rooms` and `boxes`."""
    steps = [
        f"r.next = escaped = new Box({g.int(1)}, e);",
        f"escaped.next = new Box({g.pick('xs[b]', 'u / a', 't')}, d);",
        f"kept = {g.pick('new Pair(u, z)', 'u * 40', 'z + c', '(char) (a * 20)')};",
        "ys = new int[] {a, b, t, u, 0, 1, 2, 3};",
    ]
    return _block(steps[: g.pick(3, 3, 4)])


def _two_exits(g):
    """For lanes that go past the `break` which bounds their counter."""
    last = g.pick(9, 12, 15)
    steps = [
        g.pick("t += xs[k] * ys[k];", "u = Math.max(u, xs[k] - k);", "e += us[k] / vs[k];"),
        g.pick(f"if (c / ({last + 1} - k) == xs[k]) return t;", "t ^= table[k];"),
    ]
    return (
        f"for (int k = 0; k < {g.pick('xs.length', 'a << 25')}; k++) {{",
        steps,
        f"if (k >= {last}) break;",
        [g.pick("ys[k] += 3;", "z += k;")],
        "}",
    )


def _long_nest(g):
    """For `nests`: an outer loop that is long enough for lanes, around an inner one."""
    count = g.pick("n", "(b & 15)", "(k >> 1)", "8")
    inner = f"for (int l = 0; l < {count}; l++)"
    return (
        "for (int k = 0; k < 14; k++) {",
        [
            g.pick(
                f"{inner} us[k] += vs[k + l] * d;",
                f"{inner} xs[k] += ys[l] * (k + a);",
                f"{inner} us[k] -= m[a / {count} & 3][l & 3] * k;",
                f"{{ double sum = 0; {inner} sum += us[l] * vs[k + l]; us[k + 1] = sum; }}",
                "{ long x = c + k, y = xs[k];"
                " while (y != 0) { long rest = x % y; x = y; y = rest; } ys[k] = (int) x; }",
                "{ int x = xs[k], steps = 0; for (; x > 1; x >>= 1) steps++; ys[k] = steps; }",
                f"{{ int x = k; if ({g.pick('xs[k] > 5', '(t & 4) == 0')}) {inner} x = x * 3 ^ l;"
                f" {g.pick('xs[k + 1] = x & 15;', 't += x;', 'ys[k] = x;')} }}",
                "xs[k + 1] = Math.max(xs[k] - 1, ys[k] + (bs[k] == 0 ? a : 0));",
            )
        ],
        "}",
    )


def _updates(g):
    """For jamming and for totals that are stored late: updates whose order shows in the result."""
    place = g.pick("ys[l]", "ys[l >> 1]", "ys[table[l]]", "ys[k + l >> 1]", "bs[l]")
    middle = g.pick("", "", "for (int turn = 0; turn < 5; turn++)")
    total = g.pick("t += xs[k]; table[0] = t;", "table[1] += xs[k];", "p.i += xs[k];")
    reader = g.pick("ys[k] = table[xs[k] & 3];", "ys[k] = crowd[k].i;", "u ^= table[k];")
    return g.pick(
        (
            f"if (n > 4) for (int k = 0; k < 17; k++) {middle} for (int l = 0; l < 16; l++)",
            [f"{place} += {place} * 2 + (k ^ l);"],
            ";",
        ),
        ("for (int k = 0; k < 14; k++) {", [total, reader], "}"),
    )


def _strides(g):
    """For `strips`: a far limit, and steps so long that a few hundred cross several strips."""
    type_, far, step = g.pick(("int", "a << 27", 1021), ("long", "c << 8", 4099))
    limit = f"{type_} limit = (b & 3) == 0 ? {far} : n * 20_000;"
    header = g.pick(
        f"k = {g.pick(0, '-a')}; k {g.pick('<', '<=')} limit; k += {step}",
        f"k = limit; k {g.pick('>', '>=')} {g.pick(0, 'b')}; k -= {step}",
    )
    work = g.pick("z = z * z + k;", "t += table[turns & 15] ^ k;", "e = e * 0.5 + k;")
    return _block(
        f"{limit} int turns = 0;",
        f"for ({type_} {header}) {{",
        [work],
        "if (++turns > 300) break; }",
    )


def _sheltered(g):
    """What may fault, and is safe only under a test that a loop's variable takes its range from."""
    # Outside the test, `first` is 0 or far away.
    first = g.pick(
        "(a & 3) == 0 ? 0 : b", "(a & 3) == 0 ? -b << 27 : b", "xs[k] - 2 << (ys[k] & 1) * 28"
    )
    work = g.pick(
        "z += CONSTANTS[at];",
        "t += ROWS[at].length;",
        "e += us[k] * (u / at);",
        "ys[k] = xs[Math.min(at, xs.length - 1)];",
    )
    following = g.pick("(at * 5 & 14) + 1", "at >> 1 | 1")
    turns = g.pick(2, 3, "axes", "n", "(b & 7)")
    inside = g.chance(0.5)
    return (
        f"for (int k = 0; k < 14; k++) {{ int first = {first};",
        "if (first > 0 && first < 16) { int at = first;",
        f"for (int l = 0; l < {turns}; l++) {{",
        [work] * inside,
        f"at = {following}; }}",
        [work] * (not inside),
        "}}",
    )


def _idle(g):
    """For lanes that have left an inner loop, or never enter it, and for lanes past a `break`."""
    step = g.pick("x * 3 + row.length", "x + a / turns", "x * 5 % (turns - l)")
    return g.pick(
        (
            "for (int k = 0; k < 14; k++) { int[] row = RAGGED[k];",
            "int x = k, turns = k % 5 == 4 ? 0 : xs[k] & 7;",
            f"for (int l = 0; l < turns; l++) {{ if (row == null) break; x = {step}; }}",
            "ys[k] = x; }",
        ),
        _block(
            "int k = 0, seen = 0; while (k < xs.length) {",
            [g.pick("t += ROWS[seen].length;", "z += CONSTANTS[seen];", "u += b / (16 - seen);")],
            f"if (xs[k++] < {g.pick(2, 'a')}) continue; if (seen >= 15) break; seen++; }}",
        ),
    )


def _references(g):
    """References that a loop may only use as far as its own tests allow."""
    return g.pick(
        _block(
            "Object target = (a & 1) == 0 ? boxes : (a & 2) == 0 ? xs : s;",
            "if (target != null && !(target instanceof String)) for (int k = 0; k < 9; k++)",
            "if (target instanceof Object[] array) array[k & 1] = p; else u++;",
        ),
        _block(
            "usesCrowd = true; Box model = (a & 3) == 0 ? null : q; Box[] all = crowd;",
            "for (int k = 0; k < 14; k++) for (int l = 0; l < 11 + (k >> 2); l++) {",
            "Box one = all[l]; if (model != null && one.getClass() != model.getClass()) return 0;",
            "e += one.x * k; }",
        ),
        _block(
            "Box[] holder = {new Box(a, d)}; touch(0); Box first = holder[0], box = first;",
            "for (int k = 0; k < n; k++) { t += box.i + first.i + xs[k];",
            [g.pick("box = first;", "if (xs[k] > a) box = first;")],
            "}",
        ),
    )


_IDIOMS = (
    *(_search, _final_reads, _interpreter, _interpreter, _residues, _axes, _pairs, _window),
    *(_descent, _filter, _filter, _litter, _two_exits, _long_nest, _long_nest),
    *(_strides, _sheltered, _sheltered, _idle, _references, _updates, _updates),
)


def idioms(g, count):
    """A search comes first, so that its recursion does not repeat the others."""
    chosen = [_IDIOMS[g.pick(*range(len(_IDIOMS)))] for _ in range(count)]
    return [idiom(g) for idiom in sorted(dict.fromkeys(chosen), key=_IDIOMS.index)]
