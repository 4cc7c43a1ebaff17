-- Turn a file of fixed-width columns into CSV.
%default OUT 'out'

REGISTER piggybank.jar;

ships = LOAD 'ships.txt' USING org.apache.pig.piggybank.storage.FixedWidthLoader(
    '-5, 6-25, 26-29, 30-39, 41-',
    'SKIP_HEADER',
    'id:int, ship:chararray, crew:int, tonnes:double, port:chararray');

STORE ships INTO '$OUT' USING org.apache.pig.piggybank.storage.CSVExcelStorage(',', 'YES_MULTILINE', 'UNIX');
