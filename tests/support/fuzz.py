"""Makes bad input from good, and reports any that gives an internal error or no answer.

The stock is fuzz_stock.py, the project's scripts and the SQL in its tests. test_fuzz.py runs it.
"""

import ast
import contextlib
import io
import json
import random
import re
import signal
import traceback
from collections import Counter
from functools import cache
from pathlib import Path
from unittest import mock

import fuzz_stock as stock
from paths import EVERY_OBJECT, ROOT, TESTS
from secret_lesson import LESSON

from tdsim import errors, sample, teradatasql
from tdsim.api.driver import connections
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
    VARTEXT TEXT BINARY UNFORMAT FASTLOAD  MARK IGNORE  FIELD FILLER  CONTINUE EXIT  LEAVE ITERATE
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
_WORKBENCH_BUG = re.compile(
    rf"({re.escape(errors.BUG('@').message[:14])}|Stopped: a run|system was restarted).{{,200}}"
)


class NoAnswer(BaseException):
    """Not an Exception, so that tdsim does not turn it into an error of its own."""


def statements(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".py":
        found = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)]
        found.sort(key=lambda node: (node.lineno, node.col_offset))
        text = ";\n".join(n.value for n in found if starts_statement(str(n.value).lstrip()))
    return [piece.text for piece in split(text) if piece.kind is PieceKind.REQUEST]


@cache
def scripts():
    # The prompt's tests hold a query that is meant to outlast PATIENCE, for Ctrl-C to stop.
    tests = sorted(path for path in TESTS.rglob("test_*.py") if path.name != "test_prompt.py")
    return [found[:120] for path in tests if (found := statements(path))]


@cache
def session_after(script):
    session = Session(4)
    for piece in split(script):
        session.execute(piece.text)
    return session


def local(text):
    """Without these characters, a file's name cannot lead out of the current folder."""
    return re.sub(r"(?<=\w):|\.(?=\.)", "", re.sub(r"[/\\~]", "", text))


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
        self._calls = function_calls()
        self._stock = statements(EVERY_OBJECT)
        self._objects = session_after(
            ";\n".join([*self._stock, "DATABASE shop"]).replace(";;", ";")
        )
        self._hives = session_after(stock.TABLES)
        self._demo = None
        self._keys = ["none"]  # of the workbench's cards and answers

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
            self._in_shell(self._demo, local(text))

    def procedures(self, count):
        for _ in range(count):
            body = "\n".join(self._statement(2) for _ in range(self.random.randint(1, 3)))
            if self.random.random() < 0.5:  # so that it goes on past its failures
                body = f"BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION SET o = 1; {body} END;"
            text = stock.PROCEDURE.format(kind := self.pick(TYPES), self.pick(TYPES), body)
            if self.random.random() < 0.25:
                text = self._spoilt(text)
            given = self.pick(["NULL", "NULL", f"TRYCAST('1' AS {kind})", self.pick(VALUES)])
            call, session = f"CALL p(1, {given}, o)", self._hives.scratch()
            needs_ansi = "CURRENT OF" in text or "COMMIT;" in text
            session.set_mode(ansi_mode=needs_ansi or self.random.random() < 0.2)
            session.time_limit = 2  # a loop may rightly run for ever
            with self._trying(f"{text}; {call}; -- ANSI: {session.ansi_mode}"):
                session.execute(text)
                session.commit()
                for result in session.execute(call):
                    list(result.rows())

    def load_jobs(self, count):
        self._in_shell(self._hives, stock.EXPORT)
        records = stock.RECORDS.encode(), Path("hives.dat").read_bytes()
        for _ in range(count):
            data = [self._damaged(each) for each in records]
            Path("hives.csv").write_bytes(data[0])
            Path("hives.dat").write_bytes(data[1])
            good = self._filled(self.pick(stock.JOBS), ["id", "kg", "seen"], 0)
            text = self._spoilt(good) if self.random.random() < 0.8 else good
            # A job that is run after one that has stopped must take it up, or say why not.
            again = [self.pick([good, good, self.pick(stock.JOBS[:-1])])] * self.pick([0, 1])
            self._in_shell(self._hives, *map(local, [text, *again]), given=data)

    def escapes(self, count):
        values = [None, 1, -(2**63), 1e308, "", "a,b", "2024-01-01,2024-02-01", b"\0", "\ud800"]
        for _ in range(count):
            Path("hives.csv").write_bytes(data := self._damaged(stock.RECORDS.encode()))
            options = self.random.sample(stock.ESCAPE_OPTIONS, self.pick([0, 1, 1, 2]))
            text = "".join(options) + self._filled(self.pick(stock.ESCAPED), ["id", "kg"], 0)
            text = local(self._spoilt(text) if self.random.random() < 0.6 else text)
            row = self.random.choices(values, k=text.count("?") * ("_read_" not in text))
            rows = [row] * self.pick([1, 2]) if row else None
            system = mock.patch.object(connections, "system_at")
            with system as system_at, self._trying(f"{text} -- {rows} {data}"):
                system_at.return_value = self._hives.system.copy()
                try:
                    with teradatasql.connect(host="any") as connection:
                        connection.cursor().execute(text, rows).fetchall()
                except teradatasql.Error as error:
                    raise error.__cause__ from error.__cause__.__cause__

    def workbench(self, count, visitor):
        """`visitor` is a teacher, whom the server keeps to the files that they have uploaded."""
        visitor.run(stock.TABLES)
        for _ in range(count):
            call, good = self.pick(stock.WORKBENCH_CALLS)
            values = {name: self._field(name, value) for name, value in good.items()}
            if call.endswith(("upload", "lesson")) and "name" in values:
                lesson = self._spoilt(LESSON) if self.random.random() < 0.5 else LESSON
                body = lesson if "teacher" in call else stock.RECORDS
                query, body = values, self._damaged(body.encode(errors="replace"))
            elif call.startswith("GET"):
                query, body = values, b""
            else:
                query, body = {}, json.dumps(values).encode()
                body = self._damaged(body) if self.random.random() < 0.2 else body
            query = {name: str(v).encode(errors="replace").decode() for name, v in query.items()}
            with self._trying(f"{call} {query} {body}"):
                response = visitor.request(*call.split(), params=query, content=body)
                visitor.post("/api/leave")  # or having joined, it would start another worker
                cards = visitor.new_cards()
                shown = response.text * response.is_error + "".join(c["html"] for c in cards)
                self._keys += [card["key"] for card in cards if card["key"]]
                self._keys += re.findall(r'data-answer="(.*?)"', shown)
                if (bug := _WORKBENCH_BUG.search(shown)) or response.is_server_error:
                    raise errors.BUG(f"{call} {response.status_code} {bug and bug[0]}")
                if response.is_error:
                    raise errors.Error(response.status_code, response.text)

    def statements(self, count):
        self.script(self._stock, count)

    def statements_of_tests(self, count):
        self.script(self.pick(scripts()), count)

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

    def _in_shell(self, session, *scripts, given=""):
        streams = TextStreams(io.StringIO(), io.StringIO(), format := self.pick(FORMATS))
        session, failures = session.scratch(), []
        with self._trying("\n-- then\n".join(scripts) + f" -- {given}" * bool(given)):
            for text in scripts:
                Shell(context := Context(session, streams, format)).run(Script("fuzz.sql", text))
                failures += [failure.error for failure in context.failures]
            if failures:
                raise max(failures, key=lambda error: error.code)

    @contextlib.contextmanager
    def _trying(self, text):
        try:
            with _patience():
                yield
            self.outcomes[0] += 1
        except (Exception, NoAnswer) as error:
            if isinstance(error, errors.Error) and not isinstance(error, errors.InternalError):
                self.outcomes[error.code] += 1
                return
            cause = error.__cause__ or error
            frames = traceback.extract_tb(cause.__traceback__)
            ours = [f"{Path(f.filename).name}:{f.lineno}" for f in frames if "tdsim" in f.filename]
            if (place := " ".join(ours[-2:]) or f"{cause!r:.90}") not in self.faults:
                self.faults[place] = f"{ours[-5:]} {cause!r:.300}\n{text!a:.2000}"
                print(self.faults[place], end="\n\n", flush=True)

    def _statement(self, depth):
        shapes = [each for each in stock.STATEMENTS if depth or "§" not in each]
        # Too many wild expressions, and the procedure would seldom compile.
        text = re.sub("@", lambda _: self.pick("@@ainsx"), self.pick(shapes))
        text = self._filled(text, stock.VARIABLES, self.pick([0, 0, 1]))
        return re.sub("§", lambda _: self._statement(depth - 1), text)

    def _field(self, name, value):
        if value is None and name in ("card", "answer"):
            value = self.pick(self._keys[-6:])
        elif value is None:
            lines = self.random.sample(stock.WORKBENCH_SCRIPTS, 2)
            value = self._filled("\n".join(lines), ["id", "kg"], 0)
        if self.random.random() < 0.1:
            return self.pick(stock.ODD_JSON)
        if isinstance(value, str) and self.random.random() < 0.2:
            return local(self._spoilt(f"{value} "))
        return value

    def _spoilt(self, text):
        """With other words or values, with its lines out of order, or garbled."""
        way, lines = self.random.random(), text.splitlines()
        if way < 0.5 or (way < 0.8 and not lines[1:]):
            return self._mutated(text, [t for t in _TOKEN.findall(text) if _is_name(t)] or ["a"])
        if way < 0.8:
            at = self.random.randrange(len(lines))
            lines[at : at + self.pick([0, 1])] = self.random.sample(lines, self.pick([0, 1]))
            return "\n".join(lines)
        return self._garbled(text)

    def _damaged(self, data):
        data = bytearray(data)
        for _ in range(self.pick([0, 0, 0, 1, 2])):
            at = self.random.randrange(len(data) + 1)
            text = self.pick(NOISE + NUMBERS).encode(errors="replace")
            noise = self.pick([b"", text, self.random.randbytes(1)])
            data[at : at + self.pick([0, 1, 1, 999])] = noise
        return bytes(data)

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


@contextlib.contextmanager
def _patience():
    def no_answer(*_):
        raise NoAnswer

    if not hasattr(signal, "SIGPROF"):  # Windows has no timer of processor time
        yield
        return
    signal.signal(signal.SIGPROF, no_answer)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
