-- One file holds many batches, each a header, details and a trailer.
-- Write every batch to a folder of its own, named by the key in columns 8 to 12.
%default OUT 'out'

REGISTER piggybank.jar;

lines = LOAD 'batches.txt' AS (line:chararray);
keyed = FOREACH lines GENERATE
    SUBSTRING(line, 7, 12) AS depot,
    CASE SUBSTRING(line, 0, 6) WHEN 'HEADER' THEN 0 WHEN 'TRAILR' THEN 2 ELSE 1 END AS part,
    line;
sorted = ORDER keyed BY depot, part, line;
batches = FOREACH sorted GENERATE depot, line;

STORE batches INTO '$OUT' USING org.apache.pig.piggybank.storage.MultiStorage('$OUT', '0');
