--@exercise 2
--@fails A link to itself comes out twice
SELECT LeftId, RightId, RelationTypeCd, SourceSystem FROM TheRelationshipTable WHERE LeftId = 500
UNION ALL
SELECT LeftId, RightId, RelationTypeCd, SourceSystem FROM TheRelationshipTable WHERE RightId = 500;
--@passes UNION removes it
SELECT LeftId, RightId, RelationTypeCd, SourceSystem FROM TheRelationshipTable WHERE LeftId = 500
UNION
SELECT LeftId, RightId, RelationTypeCd, SourceSystem FROM TheRelationshipTable WHERE RightId = 500;

--@exercise 3
--@fails The counts, and an index of the one id | with other values
CREATE JOIN INDEX Counts AS SELECT RightId, COUNT(*) AS Links FROM TheRelationshipTable
GROUP BY 1 PRIMARY INDEX (RightId);
CREATE JOIN INDEX One AS SELECT * FROM TheRelationshipTable WHERE RightId = 10000 PRIMARY INDEX (RightId);
--@fails The table turned round | AMPs used
CREATE TABLE r AS TheRelationshipTable WITH DATA PRIMARY INDEX (RightId);
DROP TABLE TheRelationshipTable;
RENAME TABLE r TO TheRelationshipTable;
--@fails The plain index, paid for by compressing another table | table change
ALTER TABLE BMV_Table ADD Clerk_Notes COMPRESS;
CREATE JOIN INDEX Plain AS SELECT RightId, ROWID FROM TheRelationshipTable PRIMARY INDEX (RightId);
