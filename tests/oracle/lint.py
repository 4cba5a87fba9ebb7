"""Compiles a statement for Oracle, and finds what would compile and still be wrong on a server."""

import re
import warnings

import sqlalchemy as sa
from sqlalchemy.dialects.oracle.oracledb import OracleDialect_oracledb
from sqlalchemy.exc import SAWarning, SQLAlchemyError
from sqlalchemy.sql import elements, operators

VERSIONS = (23, 19)

RESERVED = set(
    "ACCESS ADD ALL ALTER AND ANY AS ASC AUDIT BETWEEN BY CHAR CHECK CLUSTER COLUMN COMMENT "
    "COMPRESS CONNECT CREATE CURRENT DATE DECIMAL DEFAULT DELETE DESC DISTINCT DROP ELSE EXCLUSIVE "
    "EXISTS FILE FLOAT FOR FROM GRANT GROUP HAVING IDENTIFIED IMMEDIATE IN INCREMENT INDEX INITIAL "
    "INSERT INTEGER INTERSECT INTO IS LEVEL LIKE LOCK LONG MAXEXTENTS MINUS MLSLABEL MODE MODIFY "
    "NOAUDIT NOCOMPRESS NOT NOWAIT NULL NUMBER OF OFFLINE ON ONLINE OPTION OR ORDER PCTFREE PRIOR "
    "PRIVILEGES PUBLIC RAW RENAME RESOURCE REVOKE ROW ROWID ROWNUM ROWS SELECT SESSION SET SHARE "
    "SIZE SMALLINT START SUCCESSFUL SYNONYM SYSDATE TABLE THEN TO TRIGGER UID UNION UNIQUE UPDATE "
    "USER VALIDATE VALUES VARCHAR VARCHAR2 VIEW WHENEVER WHERE WITH".split()
)
_FUNCTIONS = set(
    "abs avg coalesce count dense_rank first_value lag last_value lead length lower max min nullif "
    "rank replace round row_number substr sum trim upper".split()
)
_ORDERING = {operators.lt, operators.le, operators.gt, operators.ge, operators.between_op}
_IN = {operators.in_op, operators.not_in_op}
_IS = {operators.is_, operators.is_not}
_COMPARING = {operators.eq, operators.ne, operators.not_between_op, *_ORDERING, *_IN}


class Faults(list):
    """What is wrong, and the `counterparts` that marked parts name."""

    def __init__(self):
        super().__init__()
        self.counterparts = set()


def dialect_of(version):
    """The dialect as it is after connecting to a server of some version."""
    dialect = OracleDialect_oracledb(paramstyle="named")
    dialect.server_version_info = (version, 0)
    dialect.supports_native_boolean = version >= 23
    dialect._supports_oracle_json = version >= 21
    return dialect


_DIALECTS = [dialect_of(version) for version in VERSIONS]


def statement_faults(statement, column_keys=None):
    """What any of the versions would refuse, or take to mean something else."""
    faults = Faults()
    for dialect in _DIALECTS:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", SAWarning)
                _Linter(dialect, statement, faults, column_keys=column_keys)
        except (SQLAlchemyError, SAWarning, AttributeError) as error:
            faults.append(f"it does not compile: {error}")
    faults[:] = dict.fromkeys(faults)
    return faults


def name_faults(dialect, name):
    if name.upper() in RESERVED and dialect.identifier_preparer.quote(name) == name:
        yield f"{name} is a reserved word that SQLAlchemy does not quote"
    if len(name.encode()) > 128:
        yield f"the name {name} has over 128 bytes"


def is_lob(element):
    found = getattr(element.type, "impl_instance", element.type)
    return isinstance(found, sa.Text | sa.LargeBinary) and not isinstance(element, sa.BindParameter)


def _bare(element):
    """Without any label, brackets or direction."""
    wrappers = elements.Label | elements.Grouping | elements._label_reference
    while isinstance(element, wrappers) or (
        type(element) is elements.UnaryExpression and element.modifier
    ):
        element = element.element
    return element


def _is_predicate(element):
    element = _bare(element)
    if isinstance(element, elements.BinaryExpression):
        return operators.is_comparison(element.operator)
    negated = isinstance(element, elements.UnaryExpression) and element.operator is operators.inv
    return negated or isinstance(
        element, elements.BooleanClauseList | sa.Exists | elements.AsBoolean
    )


def _has_parameter(element):
    return any(isinstance(part, sa.BindParameter) for part in sa.sql.visitors.iterate(element))


class _Linter(OracleDialect_oracledb.statement_compiler):
    def __init__(self, dialect, statement, faults, **options):
        self.faults = faults
        super().__init__(dialect, statement, **options)

    def _values(self, found):
        if self.dialect.server_version_info < (23,) and any(map(_is_predicate, found)):
            self.faults.append("a condition is used as a value; use CASE")

    def _compared(self, found, where):
        if any(is_lob(_bare(element)) for element in found if hasattr(element, "type")):
            self.faults.append(f"a CLOB or BLOB is used in {where}")

    def visit_select(self, select, **options):
        if name := select.get_execution_options().get("oracle_counterpart"):
            self.faults.counterparts.add(name)
            return "SELECT 1 FROM DUAL"
        shown, grouped = list(select.selected_columns), select._group_by_clauses
        self._values([*shown, *select._order_by_clauses, *grouped])
        self._compared(select._order_by_clauses, "ORDER BY")
        self._compared(grouped, "GROUP BY")
        if select._distinct:
            self._compared(shown, "DISTINCT")
        if select._for_update_arg is not None and select._has_row_limiting_clause:
            self.faults.append("a row limit is used with FOR UPDATE")
        for key in map(_bare, grouped):
            repeats = (key.compare(_bare(other)) for other in (*shown, *select._order_by_clauses))
            if _has_parameter(key) and any(repeats):
                self.faults.append("an expression with a parameter is both grouped by and selected")
        return super().visit_select(select, **options)

    def visit_compound_select(self, compound, **options):
        if compound.keyword.value != "UNION ALL":
            self._compared(compound.selected_columns, compound.keyword.value)
        return super().visit_compound_select(compound, **options)

    def visit_binary(self, binary, **options):
        operator, sides = binary.operator, (binary.left, binary.right)
        self._values(sides)
        if operator in _IS and not isinstance(binary.right, elements.Null):
            self.faults.append("IS is used with something other than NULL")
        if operator in _COMPARING:
            self._compared(sides, "a comparison")
        if isinstance(_bare(binary.left), sa.Tuple) and operator not in _IN:
            self.faults.append("rows are compared; use sorts_before or sorts_after")
        if isinstance(operator, operators.custom_op):
            self.faults.append(f"the operator {operator.opstring} may not exist")
        if operator is operators.concat_op:
            self._joined(sides)
        inner = _bare(binary.right)
        inner = inner.element if isinstance(inner, sa.ScalarSelect) else inner
        if getattr(inner, "_order_by_clauses", ()) and not inner._has_row_limiting_clause:
            self.faults.append("a subquery has ORDER BY and no limit")
        return super().visit_binary(binary, **options)

    def visit_expression_clauselist(self, clauses, **options):
        if clauses.operator is operators.concat_op:
            self._joined(clauses.clauses)
        return super().visit_expression_clauselist(clauses, **options)

    def _joined(self, parts):
        # `x || ''` is x everywhere, null or not, and serves to keep an index from being used.
        real = [part for part in parts if getattr(part, "value", None) != ""]
        if len(real) > 1 and any(getattr(part, "nullable", False) for part in real):
            self.faults.append("|| with a null gives the other text, not null")

    def visit_function(self, function, **options):
        name, arguments = function.name.lower(), list(function.clauses)
        self._values(arguments)
        if name not in _FUNCTIONS or (name in ("min", "max") and len(arguments) > 1):
            self.faults.append(f"the function {name} is not known to exist in this form")
        if name in ("min", "max", "count"):
            self._compared(arguments, name)
        return super().visit_function(function, **options)

    def visit_unary(self, unary, **options):
        if unary.operator is operators.distinct_op:
            self._compared([unary.element], "DISTINCT")
        return super().visit_unary(unary, **options)

    def visit_case(self, case, **options):
        self._values([*(result for _, result in case.whens), case.else_])
        return super().visit_case(case, **options)

    def visit_cast(self, cast, **options):
        self._values([cast.clause])
        return super().visit_cast(cast, **options)

    def visit_update(self, update, **options):
        self._values((update._values or {}).values())
        return super().visit_update(update, **options)

    def update_from_clause(self, *arguments, **options):
        self.faults.append("an UPDATE names a second table; use a subquery")
        return ""

    def delete_extra_from_clause(self, *arguments, **options):
        self.faults.append("a DELETE names a second table; use a subquery")
        return ""

    def visit_insert(self, insert, **options):
        if insert._multi_values:
            self.faults.append("VALUES has several rows; pass them to execute")
        return super().visit_insert(insert, **options)

    def returning_clause(self, statement, columns, **options):
        self._compared(columns, "RETURNING")
        return super().returning_clause(statement, columns, **options)

    def visit_textclause(self, text, **options):
        self.faults.append("SQL text cannot be checked; build the statement, or mark it")
        return super().visit_textclause(text, **options)

    def visit_column(self, column, **options):
        if not column.is_literal:
            self.faults.extend(name_faults(self.dialect, column.name))
        elif not re.fullmatch(r"\*|\d+", column.name):
            self.faults.append("SQL text cannot be checked; build the statement, or mark it")
        return super().visit_column(column, **options)

    def visit_label(self, label, **options):
        self.faults.extend(name_faults(self.dialect, label.name))
        return super().visit_label(label, **options)


class ValueRules:
    """Finds what is wrong with the values that one compiled statement is run with."""

    def __init__(self, compiled):
        statement = compiled.statement
        self._stored = {}
        if compiled.isinsert or compiled.isupdate:
            self._stored = {c.key: c for c in statement.table.c if isinstance(c.type, sa.String)}
        # As "" is never stored, `= ''` finds nothing on any database. Other tests would differ.
        self._ordered = [
            compiled.bind_names[bound]
            for part in sa.sql.visitors.iterate(statement)
            if isinstance(part, elements.BinaryExpression)
            and part.operator in {*_ORDERING, operators.ne}
            for side in (part.left, part.right)
            for bound in (
                [side] if isinstance(side, sa.BindParameter) else getattr(side, "clauses", ())
            )
            if bound in compiled.bind_names
        ]

    def faults(self, rows, lists):
        """`lists` are the values of the statement's `IN`s."""
        if any(len(values) > 1000 for values in lists):
            yield "IN has over 1,000 items; use in_batches"
        if any(row.get(name) == "" for name in self._ordered for row in rows):
            yield 'a value is compared with "", which is null'
        for name, column in self._stored.items():
            lengths = {len(value) for row in rows if isinstance(value := row.get(name), str)}
            if 0 in lengths:
                yield f'"" is stored in {column}, and would be null'
            if max(lengths, default=0) > (column.type.length or float("inf")):
                yield f"a value is too long for {column}"
