"""The sample's tables. They have no secondary or join indexes: those are for the learner to add."""

from tdsim.dataclass import dataclass

WIDE_COLUMNS = 300


@dataclass(frozen=True)
class Definition:
    columns: str
    primary_index: str
    statistics: tuple[str, ...]
    multiset: bool = False


TABLES = {
    "Department_Table": Definition(
        """
        Dept_No          SMALLINT NOT NULL,
        Department_Name  VARCHAR(30) NOT NULL,
        Mgr_No           INTEGER,
        Budget           DECIMAL(10,2)
        """,
        "UNIQUE PRIMARY INDEX (Dept_No)",
        statistics=("Dept_No",),
    ),
    "Employee_Table": Definition(
        """
        Employee_No   INTEGER NOT NULL,
        Dept_No       SMALLINT,
        First_Name    VARCHAR(20) NOT NULL,
        Last_Name     VARCHAR(20) NOT NULL,
        Salary        DECIMAL(8,2),
        Soc_Security  CHAR(11) NOT NULL,
        Hire_Date     DATE,
        Job_Title     CHAR(20),
        Email         VARCHAR(60),
        Home_Address  VARCHAR(80)
        """,
        "UNIQUE PRIMARY INDEX (Employee_No)",
        statistics=("Employee_No", "Dept_No"),
    ),
    "Customer_Table": Definition(
        """
        Customer_Number  INTEGER NOT NULL,
        Customer_Name    VARCHAR(40) NOT NULL,
        Phone_Number     CHAR(12),
        Street           VARCHAR(40),
        City             VARCHAR(20),
        State            CHAR(2),
        Credit_Limit     DECIMAL(10,2),
        Customer_Since   DATE
        """,
        "UNIQUE PRIMARY INDEX (Customer_Number)",
        statistics=("Customer_Number",),
    ),
    "Product_Table": Definition(
        """
        Product_No    INTEGER NOT NULL,
        Product_Name  VARCHAR(40) NOT NULL,
        Category      CHAR(12),
        List_Price    DECIMAL(8,2)
        """,
        "UNIQUE PRIMARY INDEX (Product_No)",
        statistics=("Product_No",),
    ),
    "Order_Table": Definition(
        """
        Order_Number     INTEGER NOT NULL,
        Customer_Number  INTEGER NOT NULL,
        Order_Date       DATE NOT NULL,
        Order_Total      DECIMAL(10,2),
        Order_Status     CHAR(1),
        Promo_Code       CHAR(8),
        Sales_Rep_No     INTEGER,
        Ship_Method      CHAR(10),
        Ship_Address     VARCHAR(80)
        """,
        "UNIQUE PRIMARY INDEX (Order_Number)",
        statistics=("Order_Number", "Customer_Number", "Order_Date"),
    ),
    "Order_Line_Item_Table": Definition(
        """
        Order_Number  INTEGER NOT NULL,
        Line_Number   BYTEINT NOT NULL,
        Product_No    INTEGER NOT NULL,
        Quantity      SMALLINT NOT NULL,
        Unit_Price    DECIMAL(8,2) NOT NULL,
        Line_Total    DECIMAL(10,2) NOT NULL,
        Warehouse     CHAR(12)
        """,
        "PRIMARY INDEX (Order_Number)",
        statistics=("Order_Number", "Product_No"),
        multiset=True,
    ),
    "Table_Wide_Column": Definition(
        "Col1 INTEGER NOT NULL, "
        + ", ".join(f"Col{number} INTEGER" for number in range(2, WIDE_COLUMNS + 1)),
        "UNIQUE PRIMARY INDEX (Col1)",
        statistics=("Col1",),
    ),
    "TheRelationshipTable": Definition(
        """
        LeftId          BIGINT NOT NULL,
        RightId         BIGINT NOT NULL,
        RelationTypeCd  CHAR(10),
        ValidFrom       DATE,
        SourceSystem    CHAR(20),
        Remark          CHAR(60)
        """,
        "PRIMARY INDEX (LeftId)",
        statistics=("LeftId", "RightId"),
        multiset=True,
    ),
    "BMV_Table": Definition(
        """
        PI_Col         INTEGER NOT NULL,
        License_Plate  VARCHAR(8) NOT NULL,
        VIN            CHAR(17),
        Body_Style     CHAR(12),
        Color          CHAR(10),
        Model_Year     SMALLINT,
        Owner_Name     VARCHAR(40),
        Owner_Address  VARCHAR(80),
        Expires_On     DATE,
        Clerk_Notes    CHAR(400)
        """,
        "UNIQUE PRIMARY INDEX (PI_Col)",
        statistics=("PI_Col",),
    ),
}
