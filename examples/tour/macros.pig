-- The n rows with the greatest value of a field.
DEFINE top_by(rows, field, n) RETURNS top {
    $top = LIMIT (ORDER $rows BY $field DESC) $n;
};
