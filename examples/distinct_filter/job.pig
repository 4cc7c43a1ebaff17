-- Drop repeated rows, and keep those of one country.
%default COUNTRY 'Norway'

trees = LOAD 'trees.txt' USING PigStorage(';') AS (name:chararray, country:chararray, height:int);
unique = DISTINCT trees;
chosen = FILTER unique BY country == '$COUNTRY';

DUMP chosen;
