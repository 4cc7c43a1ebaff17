-- A Python function that gives a bag, and a shell command that rows stream through.
REGISTER 'words.py' USING jython AS words;

titles = LOAD 'titles.txt' AS (title:chararray);
pairs = FOREACH titles GENERATE FLATTEN(words.pairs(title));
counts = FOREACH (GROUP pairs BY (first, second)) GENERATE FLATTEN(group), COUNT(pairs) AS n;
common = FILTER counts BY n > 1;
loud = STREAM common THROUGH `tr a-z A-Z` AS (first:chararray, second:chararray, n:long);
DUMP loud;
