"""The sample's rows: made up, consistent with one another, and the same on every machine."""

from datetime import date

import numpy as np
import pyarrow as pa

from tdsim.sample import words
from tdsim.sample.random_columns import Integers, RandomColumns, money
from tdsim.sample.schema import WIDE_COLUMNS

_EMPLOYEES = 5_000
_CUSTOMERS = 5_000
_ORDERS = 20_000
_WIDE_ROWS = 1_000
_RELATIONSHIPS = 12_000
_VEHICLES = 7_000

_FIRST_EMPLOYEE = 1_000_001
_FIRST_CUSTOMER = 10_001
_FIRST_ORDER = 100_001
_FIRST_PRODUCT = 501
_SALES_DEPARTMENT = 300
_STAFFED_DEPARTMENTS = len(words.DEPARTMENTS) - 1  # the last has no one, for outer joins to find


def generate() -> dict[str, pa.Table]:
    employees, customers = _employees(), _customers()
    products, prices = _products()
    lines, totals = _order_lines(prices)
    return {
        "Department_Table": _departments(),
        "Employee_Table": employees,
        "Customer_Table": customers,
        "Product_Table": products,
        "Order_Table": _orders(totals, customers, employees),
        "Order_Line_Item_Table": lines,
        "Table_Wide_Column": _wide(),
        "TheRelationshipTable": _relationships(),
        "BMV_Table": _vehicles(),
    }


def _numbered(first: int, count: int) -> Integers:
    return np.arange(first, first + count, dtype=np.int64)


def _shuffled(count: int, modulus: int) -> list[int]:
    """Different numbers below `modulus`, in no visible order: the step shares no factor with it."""
    return [(number * 48_271_019 + 7_919) % modulus for number in range(count)]


def _streets(random: RandomColumns) -> list[str]:
    parts = zip(
        random.between("house", 10, 9_899).tolist(),
        random.pick("street", words.PLACES),
        random.pick("road", words.ROADS),
        strict=True,
    )
    return [f"{house} {street} {road}" for house, street, road in parts]


def _addresses(streets: list[str], cities: list[str]) -> list[str]:
    pairs = zip(streets, cities, strict=True)
    return [f"{street}, {city}, {words.CITIES[city][0]}" for street, city in pairs]


def _departments() -> pa.Table:
    random = RandomColumns("department", len(words.DEPARTMENTS))
    number = _numbered(0, random.rows)
    return pa.table(
        {
            "Dept_No": (number + 1) * 100,
            "Department_Name": words.DEPARTMENTS,
            "Mgr_No": pa.array(_FIRST_EMPLOYEE + number, mask=number >= _STAFFED_DEPARTMENTS),
            "Budget": money(random.between("budget", 220, 320) * 50_000_00),
        }
    )


def _employees() -> pa.Table:
    random = RandomColumns("employee", _EMPLOYEES)
    number = _numbered(0, random.rows)
    is_manager = number < _STAFFED_DEPARTMENTS
    department = np.where(is_manager, number + 1, random.between("dept", 1, _STAFFED_DEPARTMENTS))
    job = np.where(is_manager, len(words.JOBS) - 1, random.between("job", 0, len(words.JOBS) - 2))
    salary = np.array(list(words.JOBS.values()))[job] + random.between("raise", 0, 150) * 100
    first, last = random.pick("first", words.FIRST_NAMES), random.pick("last", words.LAST_NAMES)
    # Numbers that start with 000 are never issued. One is easy to remember, for lookups.
    security = [f"000-{n // 10_000:02}-{n % 10_000:04}" for n in _shuffled(random.rows, 10**6)]
    security[random.rows // 2] = "123-99-8888"
    return pa.table(
        {
            "Employee_No": _FIRST_EMPLOYEE + number,
            "Dept_No": pa.array(department * 100, mask=random.chance("new", 1) & ~is_manager),
            "First_Name": first,
            "Last_Name": last,
            "Salary": money(salary * 100),
            "Soc_Security": security,
            "Hire_Date": random.dates("hired", date(2005, 1, 1), date(2022, 12, 31)),
            "Job_Title": pa.array(list(words.JOBS)).take(job),
            "Email": [
                f"{first[n]}.{last[n]}{n + 1}@example.com".lower() for n in range(random.rows)
            ],
            "Home_Address": _addresses(_streets(random), random.pick("city", list(words.CITIES))),
        }
    )


def _customers() -> pa.Table:
    random = RandomColumns("customer", _CUSTOMERS)
    every_name = [
        f"{place} {trade} {form}"
        for place in words.PLACES
        for trade in words.TRADES
        for form in words.COMPANY_FORMS
    ]
    names = [every_name[n] for n in _shuffled(random.rows, len(every_name))]
    limits = random.between("limit", 4, 50) * 2_500_00
    names[0], limits[0] = "Colossal Stores Inc.", 20_000_000_00
    cities = random.pick("city", list(words.CITIES))
    lines = zip(cities, _shuffled(random.rows, 10_000), strict=True)
    return pa.table(
        {
            "Customer_Number": _numbered(_FIRST_CUSTOMER, random.rows),
            "Customer_Name": names,
            "Phone_Number": [f"{words.CITIES[city][1]}-555-{line:04}" for city, line in lines],
            "Street": _streets(random),
            "City": cities,
            "State": [words.CITIES[city][0] for city in cities],
            "Credit_Limit": money(limits),
            "Customer_Since": random.dates("since", date(2010, 1, 1), date(2022, 12, 31)),
        }
    )


def _products() -> tuple[pa.Table, Integers]:
    """The table, and each product's price in cents."""
    names, categories, cents = [], [], []
    for product, (category, price) in words.PRODUCTS.items():
        for step, grade in enumerate(words.GRADES):
            names.append(f"{grade} {product}")
            categories.append(category)
            cents.append(price + step * max(price // 1000, 1) * 100)
    prices = np.array(cents, dtype=np.int64)
    columns = {
        "Product_No": _numbered(_FIRST_PRODUCT, len(names)),
        "Product_Name": names,
        "Category": categories,
        "List_Price": money(prices),
    }
    return pa.table(columns), prices


def _order_lines(prices: Integers) -> tuple[pa.Table, Integers]:
    """The table, and each order's total in cents."""
    counts = RandomColumns("order", _ORDERS).between("lines", 1, 4)
    starts = np.cumsum(counts) - counts
    random = RandomColumns("line", int(counts.sum()))
    product = random.between("product", 0, len(prices) - 1)
    is_cheap = prices[product] < 20_00
    quantity = np.where(is_cheap, random.between("many", 1, 24), random.between("few", 1, 3))
    amounts = quantity * prices[product]
    columns = {
        "Order_Number": np.repeat(_numbered(_FIRST_ORDER, _ORDERS), counts),
        "Line_Number": _numbered(1, random.rows) - np.repeat(starts, counts),
        "Product_No": _FIRST_PRODUCT + product,
        "Quantity": quantity,
        "Unit_Price": money(prices[product]),
        "Line_Total": money(amounts),
        "Warehouse": random.pick("warehouse", words.WAREHOUSES),
    }
    return pa.table(columns), np.add.reduceat(amounts, starts)


def _orders(totals: Integers, customers: pa.Table, employees: pa.Table) -> pa.Table:
    random = RandomColumns("order", _ORDERS)
    # The first customer places a fifth of the orders: skew, for anything hashed on the customer.
    customer = np.where(random.chance("huge", 20), 0, random.between("customer", 1, _CUSTOMERS - 1))
    addresses = _addresses(customers["Street"].to_pylist(), customers["City"].to_pylist())
    in_sales = employees["Dept_No"].to_numpy() == _SALES_DEPARTMENT
    sellers = employees["Employee_No"].to_numpy()[in_sales]
    dates = np.sort(random.dates("date", date(2023, 1, 1), date(2025, 12, 31)))
    status = np.select(
        [
            dates >= np.datetime64("2025-12-20"),
            random.chance("cancel", 3),
            random.chance("return", 5),
        ],
        ["O", "C", "R"],
        default="S",
    )
    return pa.table(
        {
            "Order_Number": _numbered(_FIRST_ORDER, random.rows),
            "Customer_Number": _FIRST_CUSTOMER + customer,
            "Order_Date": dates,
            "Order_Total": money(totals),
            "Order_Status": status.tolist(),
            "Promo_Code": pa.array(
                random.pick("promo", words.PROMO_CODES), mask=~random.chance("has promo", 4)
            ),
            "Sales_Rep_No": sellers[random.between("seller", 0, len(sellers) - 1)],
            "Ship_Method": random.pick("method", words.SHIP_METHODS),
            "Ship_Address": pa.array(addresses).take(customer),
        }
    )


def _wide() -> pa.Table:
    random = RandomColumns("wide", _WIDE_ROWS)
    readings = {f"Col{n}": random.between(str(n), 0, 999) for n in range(2, WIDE_COLUMNS + 1)}
    return pa.table({"Col1": _numbered(1, random.rows), **readings})


def _relationships() -> pa.Table:
    random = RandomColumns("relationship", _RELATIONSHIPS)
    # RightId 1 is a hub with a tenth of the rows. The others are multiples of ten, of 9 rows each.
    number = _numbered(0, random.rows)
    is_hub = number % 10 == 0
    right = np.where(is_hub, 1, (np.cumsum(~is_hub) % (random.rows // 10) + 1) * 10)
    return pa.table(
        {
            "LeftId": number // 3 + 1,
            "RightId": right,
            "RelationTypeCd": random.pick("type", words.RELATIONS),
            "ValidFrom": random.dates("from", date(2015, 1, 1), date(2025, 12, 31)),
            "SourceSystem": random.pick("source", words.SOURCE_SYSTEMS),
            "Remark": random.pick("remark", words.REMARKS),
        }
    )


def _vehicles() -> pa.Table:
    random = RandomColumns("vehicle", _VEHICLES)

    def letters(name: str, count: int) -> list[str]:
        drawn = (random.pick(f"{name}{place}", words.LETTERS) for place in range(count))
        return ["".join(row) for row in zip(*drawn, strict=True)]

    plate_parts = zip(letters("plate", 3), _shuffled(random.rows, 10_000), strict=True)
    plates = [f"{prefix}{digits:04}" for prefix, digits in plate_parts]
    # A few vanity plates, for LIKE 'TeraT%' to find.
    plates[500], plates[2_500], plates[4_500] = "TERATIP", "TERAT0P", "TERATWO"
    vins = zip(letters("vin", 11), _shuffled(random.rows, 10**6), strict=True)
    owners = zip(
        random.pick("first", words.FIRST_NAMES), random.pick("last", words.LAST_NAMES), strict=True
    )
    return pa.table(
        {
            "PI_Col": _numbered(1, random.rows),
            "License_Plate": plates,
            "VIN": [f"{prefix}{serial:06}" for prefix, serial in vins],
            "Body_Style": random.pick("body", words.BODY_STYLES),
            "Color": random.pick("color", words.COLORS),
            "Model_Year": random.between("year", 2006, 2025),
            "Owner_Name": [f"{first} {last}" for first, last in owners],
            "Owner_Address": _addresses(_streets(random), random.pick("city", list(words.CITIES))),
            "Expires_On": random.dates("expires", date(2026, 1, 1), date(2027, 12, 31)),
        }
    )
