"""Seeded Java programs that aim at what the optimiser does. Driver.java runs them.

A program is a list of statements. A statement is a string, or a tuple of strings and nested lists
that are joined in order. Deleting any statement leaves a program that compiles and ends.
"""

from tests.fuzzing.idioms import idioms
from tests.fuzzing.statements import Generator

_PARAMETERS = (
    "int n, int a, int b, long c, double d, int[] xs, int[] ys, double[] us, double[] vs, "
    "byte[] bs, double[][] m, double[][] w, Box[] boxes, Box p, Box q, Shape s"
)
# No tame call has `n <= 0`, so even an empty program meets a guard that fails.
_TEMPLATE = """final class {name} extends Program {{
    static int twice(int x, int more) {{ return more <= 0 ? x : twice(x * 2 + 1, more - 1) ^ x; }}
    static double dot(double[] x, double[] y, int n) {{
        double sum = 0;
        for (int i = 0; i < n; i++) sum += x[i] * y[i];
        return sum;
    }}
    long run({parameters}) {{
        int t = 1, u = a - b;
        long z = 5;
        double e = 0.5;
        float f = 1.5f;
        Box r = new Box(b, d);
        Pair v = new Pair(a, c);
        Integer boxed = 7;
        if (n <= 0) t = 2;
{body}
        return a + 31L * b + 961L * t + 29791L * u + c * 3 + z * 5 + r.hashCode()
            + v.left() * 13L + v.right() * 17 + boxed * 19L + Float.floatToIntBits(f) * 23L
            + Double.doubleToLongBits(d) * 7 + Double.doubleToLongBits(e) * 11;
    }}
}}
"""


def generate(seed):
    """Two programs in five are made of idioms, and the others of free statements."""
    generator = Generator(seed)
    if seed % 5 < 2:
        return [*idioms(generator, 2), *generator.block(2, 1)]
    return [*generator.block(3, 2), *generator.block(3, 2)]


def _lines(statements, indent):
    for statement in statements:
        for part in (statement,) if isinstance(statement, str) else statement:
            yield from [indent + part] if isinstance(part, str) else _lines(part, indent + "    ")


def source(name, program):
    body = "\n".join(_lines(program, " " * 8))
    return _TEMPLATE.format(name=name, parameters=_PARAMETERS, body=body)


def reductions(program):
    """Each program that lacks one statement of this one, the largest deletions first."""
    for index in range(len(program)):
        yield program[:index] + program[index + 1 :]
    for index, statement in enumerate(program):
        for place, part in enumerate(() if isinstance(statement, str) else statement):
            for smaller in reductions(part) if isinstance(part, list) else ():
                changed = (*statement[:place], smaller, *statement[place + 1 :])
                yield [*program[:index], changed, *program[index + 1 :]]
