-- Requests by method, from a compressed web server log that a Java function parses.
REGISTER 'ParseLine.java';
DEFINE Parse weblog.ParseLine();

lines = LOAD 'access.log.bz2' USING TextLoader AS (line:chararray);
requests = FOREACH lines GENERATE FLATTEN(Parse(line));
DESCRIBE requests;
parsed = FILTER requests BY method IS NOT NULL;
totals = FOREACH (GROUP parsed BY method) GENERATE group AS method, COUNT(parsed) AS requests;
DUMP totals;
