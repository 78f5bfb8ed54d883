"""Makes bad input from good, and reports any that gives an internal error or no answer.

    python tests/support/fuzz.py --minutes 15 --seed 1 [SCRIPT.sql ...]

The stock is the project's own scripts and the SQL in its tests, or else the scripts named.
"""

import argparse
import ast
import contextlib
import io
import random
import re
import signal
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from paths import EVERY_OBJECT, ROOT, TESTS

from tdsim import errors, sample
from tdsim.engine.session import Session
from tdsim.shell import FORMATS, commands
from tdsim.shell.context import Context
from tdsim.shell.frontends import TextStreams
from tdsim.shell.loop import Script, Shell
from tdsim.shell.splitter import PieceKind, split, starts_statement
from tdsim.syntax.keywords import RESERVED
from tdsim.syntax.parser import parse

PATIENCE = 10  # seconds of processor time for one input


def choices(text):
    return re.split(r"\s*\n\s*| {2,}", text.strip())


NUMBERS = choices("""0  1  2  3  -1  7  38  39  127  128  255  32767  64000  64001  2147483647
    -2147483648  2147483648  9223372036854775807  -9223372036854775808  9223372036854775808  0.5
    .000001  1.  1E0  1E308  -1E308  1E-320  99999999999999999999999999999999999999
    .99999999999999999999999999999999999999  1000101  00""")
STRINGS = choices(r"""''  ' '  'a'  '%'  '_'  '\'  '1'  '-1'  '1e999'  'nan'  '日本'  'ß'  '('  ''''
    '2024-02-29'  '9999-12-31'  '0001-01-01'  '23:59:60'  '9999-12-31 23:59:59.999999'  'YYYY'
    '99:99'  '{0}'  '[red]'  '00'XB  ''XB  '00'XC  '²'  '9999'  'MM'  '.*'""")
VALUES = choices("""NULL  DATE '0001-01-01'  DATE '9999-12-31'  CURRENT_DATE  CURRENT_TIMESTAMP
    TIME '23:59:59'  TIMESTAMP '9999-12-31 23:59:59'  INTERVAL '9999' YEAR  INTERVAL -'9999' DAY
    INTERVAL '1' MONTH  INTERVAL '0.5' SECOND  PERIOD(DATE '2020-01-01', UNTIL_CHANGED)  USER
    COUNT(*)  (SELECT 1)  (SELECT NULL)  PARTITION  DEFAULT  ROWID  *  ?  :x""")
TYPES = choices("""BYTEINT  SMALLINT  INTEGER  BIGINT  FLOAT  NUMBER  DECIMAL(38,38)  DECIMAL(38,0)
    DECIMAL(1,0)  DECIMAL(18,4)  CHAR(1)  CHAR(30)  VARCHAR(9)  BYTE(4)  VARBYTE(3)  DATE  TIME(0)
    TIMESTAMP  TIMESTAMP(0)  INTERVAL YEAR  INTERVAL DAY(4) TO SECOND  INTERVAL HOUR TO MINUTE
    PERIOD(DATE)""")
SHAPES = choices("""(@ + @)  (@ - @)  (@ * @)  (@ / @)  (@ MOD @)  (@ ** @)  (@ || @)  (-@)  SUM(@)
    AVG(@)  MIN(@)  COUNT(DISTINCT @)  COALESCE(@, @)  NULLIF(@, @)  CAST(@ AS ~)  (@ (~))
    CASE WHEN @ < @ THEN @ END  CASE @ WHEN @ THEN @ ELSE @ END  (SELECT @)  HASHROW(@, @)
    CASE WHEN @ IN (@, @) THEN 1 END  CASE WHEN @ LIKE @ ESCAPE @ THEN 1 END  TRYCAST(@ AS ~)
    CASE WHEN @ BETWEEN @ AND @ THEN 1 END  RANK() OVER (ORDER BY @)  EXTRACT(YEAR FROM @)
    SUM(@) OVER (PARTITION BY @ ORDER BY @ ROWS 1 PRECEDING)  LAG(@, 1, @) OVER (ORDER BY @)
    MAX(@) OVER ()  AVG(@) OVER (ORDER BY @ ROWS UNBOUNDED PRECEDING)  ((@ - @) DAY(4) TO SECOND)
    RANGE_N(@ BETWEEN @ AND @ EACH @)  CASE_N(@ = @, NO CASE)""")
# Any of a group can stand where another does.
ALIKE = [
    group.split()
    for group in choices("""= <> < <= > >= LIKE  + - * / MOD ** ||  AND OR  LEFT RIGHT FULL INNER
    UNION INTERSECT EXCEPT  SUM MIN MAX AVG COUNT  SET MULTISET  WHERE HAVING QUALIFY  ALL DISTINCT
    INTEGER INT DATE FLOAT BYTEINT BIGINT TIMESTAMP TIME DECIMAL  YEAR MONTH DAY HOUR SECOND
    CHAR VARCHAR BYTE VARBYTE  TABLE VIEW MACRO TRIGGER  INSERT UPDATE DELETE  PRECEDING FOLLOWING
    BEFORE AFTER  OLD NEW  ROW STATEMENT  CREATE REPLACE DROP SHOW HELP  HASH VALUES JOIN""")
]
NOISE = [*"'\"();,.-*/\\\n\r\t\0\x1a\x1b\xa0\ufeff\ud800²İ{%[?:", "/*", "*/", "--", "9" * 5000]
# Some columns, a text that suits them, and the parts of their FORMAT phrases and TO_CHAR models.
PICTURES = [
    ("i1 i8 d wide n f", "'-1,2.5'", "9 9 9 Z Z , . - + $ % / B V E S G D (3) (I) (F) * CR L N C",
     "9 9 9 0 , . $ G D S MI PR FM RN EEEE V X B L TM"),
    ("dt", "'2024-02-29'", "YYYY YY Y4 MM MMM MMMM M3 DD DDD D3 EEE E4 - / B , .",
     'YYYY YY RR MM MON DD DDD DAY DL J Q WW IW TH SP FM FX - / "a"'),
    ("tm ts", "'10:20:30.5'", "HH MI SS S(6) S(F) DS(F) T h m s Z : . B YYYY MM DD",
     "HH HH24 MI SS SSSSS FF FF9 AM TZH X : . YYYY MM DD"),
    ("c v b ym p", "'ab'", "X x (3) 9", "9 X"),
]  # fmt: skip
ODD_PARTS = choices("""(  )  (0)  (99)  (64000)  (99999999999)  ''  "  é  ²  {  %s""")
COLUMNS = choices("k  i1  i2  i8  d  wide  n  f  c  v  b  vb  dt  tm  ts  ym  ds  p  pt")
_TOKEN = re.compile(r"'[^']*'\w*|\"[^\"]*\"|\d+\.?\d*|[\w#$]+|[<>]=|<>|\|\||\*\*|\s+|.", re.S)
_WORDS = sorted(RESERVED)


class NoAnswer(BaseException):
    """Not an Exception, so that tdsim does not turn it into an error of its own."""


def statements(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".py":
        found = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)]
        found.sort(key=lambda node: (node.lineno, node.col_offset))
        text = ";\n".join(n.value for n in found if starts_statement(str(n.value).lstrip()))
    return [piece.text for piece in split(text) if piece.kind is PieceKind.REQUEST]


def function_calls():
    """The examples of the functions' page, with a blank for each constant."""
    text = (ROOT / "docs" / "functions.md").read_text(encoding="utf-8")
    examples = re.findall(r"\| `([^`]+)` \| [^|]* \|$", text, re.M)
    constant = r"(?:(?:DATE|TIME|TIMESTAMP) )?'[^']*'|(?<!\w)-?\d[\d.]*"
    return [re.sub(constant, r"«\g<0>»", e) for e in examples]


class Fuzzer:
    """Each public method tries `count` inputs of one kind. Files go to the current folder."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.outcomes = Counter()  # by error number; 0 is success
        self.faults = {}  # the first input for each place in the code that failed
        self.on_input = lambda: None
        self._calls = function_calls()
        self._stock = statements(EVERY_OBJECT)
        self._objects = Session(4)
        for statement in [*self._stock, "DATABASE shop"]:
            self._objects.execute(statement)
        self._demo = None

    def parser(self, count):
        for _ in range(count):
            text = self._garbled(self.pick(self._stock))
            with self._trying(text):
                parse(text)

    def splitter(self, count):
        lines = self._stock + [command.example for command in commands.COMMANDS]
        for _ in range(count):
            text = self._garbled("\n".join(self.random.sample(lines, 3)))
            with self._trying(text):
                numbers = [piece.line for piece in split(text, commands.names())]
                assert numbers == sorted(numbers)

    def formats(self, count):
        for _ in range(count):
            columns, text, phrase, model = self.pick(PICTURES)
            shape = self.pick([
                "@ (FORMAT '#')", "CAST(@ (FORMAT '#') AS VARCHAR(40))", "CAST(? AS ~ FORMAT '#')",
                "TO_CHAR(@, '#')", "TO_CHAR(@, '#')", "TO_DATE(?, '#')", "TO_NUMBER(?, '#')",
                "TO_TIMESTAMP(?, '#')", "@ (FORMAT '#')",
            ])  # fmt: skip
            parts = (model if shape.startswith("TO_") else phrase).split() * 4 + ODD_PARTS
            picture = "".join(self.random.choices(parts, k=self.random.randint(0, 6)))
            shape = shape.replace("?", self.pick([text, "@"]))
            item = self._filled(shape, columns.split(), 0).replace("#", picture)
            self._in_shell(self._objects, f"SELECT {item} FROM every_type")

    def expressions(self, count):
        for _ in range(count):
            shape = self.pick(["SELECT @ FROM every_type"] * 4 + [
                "SELECT k FROM every_type WHERE @ >= @",
                "SELECT @, COUNT(*) FROM every_type GROUP BY 1",
                "SELECT @ FROM every_type UNION SELECT @ FROM every_type ORDER BY 1",
            ])  # fmt: skip
            self._sql(self._objects, self._filled(shape, COLUMNS, self.random.randint(1, 2)))

    def dot_commands(self, count):
        if self._demo is None:
            sample.load(demo := Session(4))
            self._demo = demo
        # The tour and the advisor take seconds, even unharmed.
        examples = [c.example for c in commands.COMMANDS if c.names[0] not in ("run", "demo")]
        for _ in range(count):
            command = self.pick(commands.COMMANDS)
            words = [*command.words, *re.findall(r"\w+", command.usage + command.example), "="]
            if command.names[0] == "demo" or self.random.random() < 0.5:
                text = self._mutated(self.pick(examples), words)
            else:
                words += self.random.sample(NUMBERS + STRINGS, 6)
                arguments = self.random.choices(words, k=self.random.randint(0, 4))
                text = f".{self.pick(command.names + command.short_forms)} {' '.join(arguments)}"
                text += "\nSELECT TOP 2 * FROM Department_Table;"
            # Without these characters, a name cannot lead out of the current folder.
            self._in_shell(self._demo, re.sub(r"[/\\~]|(?<=\w):|\.(?=\.)", "", text))

    def script(self, requests, count):
        """Replay a script, and before each request try others like it on the same tables."""
        session = Session(self.pick([1, 2, 4, 7]))
        names = [t for request in requests for t in _TOKEN.findall(request) if _is_name(t)]
        for request in requests:
            near = [token for token in _TOKEN.findall(request) if _is_name(token)]
            for _ in range(count):
                text = self._mutated(request, self.pick([near, near, names]) or ["a"])
                self._sql(session, text)
            with self._trying(request):
                session.execute(request)

    def _sql(self, session, text):
        if self.random.random() < 0.15 and starts_statement(text) and "\n" not in text:
            lead = self.pick(["", "EXPLAIN ", ".why ", ".profile ", ".compare ", ".advise "])
            if not re.search(r";\s*\.", text):  # or it might name a file
                return self._in_shell(session, lead + text)
        with self._trying(text):
            for result in session.scratch().execute(text):
                list(result.rows())
        return None

    def _in_shell(self, session, text):
        streams = TextStreams(io.StringIO(), io.StringIO(), format := self.pick(FORMATS))
        context = Context(session.scratch(), streams, format)
        with self._trying(text):
            Shell(context).run(Script("fuzz.sql", text))
            if context.failures:
                raise max((failure.error for failure in context.failures), key=lambda e: e.code)

    @contextlib.contextmanager
    def _trying(self, text):
        self.on_input()
        try:
            yield
            self.outcomes[0] += 1
        except (Exception, NoAnswer) as error:
            if isinstance(error, errors.Error) and not isinstance(error, errors.InternalError):
                self.outcomes[error.code] += 1
                return
            cause = error.__cause__ or error
            frames = traceback.extract_tb(cause.__traceback__)
            ours = [f"{Path(f.filename).name}:{f.lineno}" for f in frames if "tdsim" in f.filename]
            self.faults.setdefault(
                " ".join(ours[-2:]), f"{ours[-5:]} {cause!r:.200}\n{text!r:.900}"
            )

    def _filled(self, shape, names, depth):
        def fill(blank):
            if blank[0] == "~":
                return self.pick(TYPES)
            if blank[0] != "@" and self.random.random() < 0.5:
                return blank[0][1:-1]
            return self._expression(names, depth)

        return re.sub("[@~]|«.*?»", fill, shape)

    def _expression(self, names, depth):
        if depth and self.random.random() < 0.8:
            return self._filled(self.pick(self.pick([SHAPES, self._calls])), names, depth - 1)
        return self.pick(self.pick([names, names, names, NUMBERS, STRINGS, VALUES]))

    def _mutated(self, text, names):
        """Mostly still well formed, so that it gets past the parser."""
        tokens = _TOKEN.findall(text)
        places = [at for at, token in enumerate(tokens) if self._like(token, names)]
        for at in self.random.sample(places, min(len(places), self.pick([1, 1, 2]))):
            tokens[at] = self._like(tokens[at], names)
        text = "".join(tokens)
        return self._garbled(text) if self.random.random() < 0.1 else text

    def _like(self, token, names):
        for group in ALIKE:
            if token.upper() in group:
                return self.pick(group)
        if token[0] in "'0123456789" or _is_name(token):
            if self.random.random() < 0.3:
                return self._expression(names, self.pick([0, 1]))
            return self.pick(STRINGS if token[0] == "'" else names if _is_name(token) else NUMBERS)
        return None

    def _garbled(self, text):
        tokens = _TOKEN.findall(text)
        for _ in range(self.random.randint(1, 3)):
            at = self.random.randrange(len(tokens) + 1)
            donor = _TOKEN.findall(self.pick(self._stock))
            start = self.random.randrange(len(donor))
            tokens[at : at + self.pick([0, 1, 1, 3, 8])] = self.pick([
                [], tokens[at : at + 6] * 2, donor[start : start + 9], [self.pick(NOISE)],
                [f" {self.pick(_WORDS)} "], [self.pick(NUMBERS + STRINGS)],
            ])  # fmt: skip
        return "".join(tokens)


def _is_name(token):
    return token[0].isalpha() and token.upper() not in RESERVED


def _no_answer(*_):
    raise NoAnswer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", type=Path)
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    # The prompt's tests hold a query that is meant to outlast PATIENCE, for Ctrl-C to stop.
    tests = sorted(path for path in TESTS.rglob("test_*.py") if path.name != "test_prompt.py")
    paths = options.scripts or [EVERY_OBJECT, *tests]
    scripts = [found for path in paths if (found := statements(path))]
    fuzzer, shown = Fuzzer(options.seed), set()
    signal.signal(signal.SIGPROF, _no_answer)
    fuzzer.on_input = lambda: signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    end = time.monotonic() + 60 * options.minutes
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        while time.monotonic() < end:
            fuzzer.parser(100)
            fuzzer.splitter(50)
            fuzzer.formats(30)
            fuzzer.expressions(150)
            fuzzer.dot_commands(10)
            for _ in range(3):
                fuzzer.script(fuzzer.pick(scripts)[:120], 5)
            for place in fuzzer.faults.keys() - shown:
                shown.add(place)
                print(fuzzer.faults[place], end="\n\n", flush=True)
    total, good = fuzzer.outcomes.total(), fuzzer.outcomes[0]
    print(f"{total:,} inputs, of which {good:,} succeeded; {len(shown)} faults")
    return bool(shown)


if __name__ == "__main__":
    raise SystemExit(main())
