-- Sorts that outgrow the cache, so that a second thread sorts and merges runs in temporary files.
PRAGMA temp_store = FILE;
PRAGMA cache_size = 100;
PRAGMA threads = 1;

CREATE TABLE keys AS
SELECT value AS id, printf('%08x', value * 2654435761 % 4294967296) AS name, value * value % 9973 AS bin
FROM generate_series(1, 700000);
CREATE INDEX keys_by_name ON keys(name);
CREATE INDEX keys_by_bin ON keys(bin, name);
SELECT id FROM keys ORDER BY name LIMIT 3 OFFSET 100000;
SELECT id FROM keys ORDER BY bin, name LIMIT 3 OFFSET 100000;
