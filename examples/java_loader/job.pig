-- The highest trusted river level of each year, with a loader and a filter written in Java.
-- snout compiles the sources itself. A jar built from them works as well: REGISTER gauges.jar;
REGISTER '*.java';
DEFINE IsTrusted gauges.IsTrusted();

readings = LOAD 'readings.txt' USING gauges.ColumnLoader('1-4,6-9,15-18,20-20')
    AS (station:chararray, year:int, level:int, quality:int);
trusted = FILTER readings BY level != 9999 AND IsTrusted(quality);
highest = FOREACH (GROUP trusted BY year) GENERATE group AS year, MAX(trusted.level) AS level;
DUMP highest;
