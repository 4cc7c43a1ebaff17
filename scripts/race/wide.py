"""More jobs, unlike those in workloads.py, so that speed is not tuned to a few. Run with `--workloads`."""

from __future__ import annotations

from workloads import Workload, copy

WIDE_FIELDS = [f"f{n}" for n in range(120)]
WIDE_PIG = ", ".join(f"{name}:int" for name in WIDE_FIELDS)
WIDE_SQL = "{" + ", ".join(f"'{name}':'INT'" for name in WIDE_FIELDS) + "}"
WIDE_POLARS = "tsv('in/wide.tsv', {f'f{n}': pl.Int32 for n in range(120)})"
CARTS = "C = LOAD 'in/carts.tsv' AS (id:long, props:map[chararray], items:{(sku:chararray, n:int)});"
CARTS_SQL = "tsv('in/carts.tsv', {'id':'BIGINT','props':'VARCHAR','items':'VARCHAR'})"
CARTS_POLARS = "tsv('in/carts.tsv', dict(id=pl.Int64, props=S, items=S))"
STEPS = range(100)

WORKLOADS = [
    Workload(
        "wide_rows",
        f"W = LOAD 'in/wide.tsv' AS ({WIDE_PIG}); G = GROUP W BY f3;"
        " R = FOREACH G GENERATE group, SUM(W.f40), MAX(W.f77), MIN(W.f119); STORE R INTO 'out/a';",
        copy(f"SELECT f3, sum(f40), max(f77), min(f119) FROM tsv('in/wide.tsv', {WIDE_SQL}) GROUP BY f3"),
        f"save({WIDE_POLARS}.group_by('f3').agg(c('f40').cast(pl.Int64).sum(), c('f77').max(), c('f119').min()))",
    ),
    Workload(
        "wide_copy",
        f"W = LOAD 'in/wide.tsv' AS ({WIDE_PIG}); R = FILTER W BY f0 % 2 == 0; STORE R INTO 'out/a';",
        copy(f"FROM tsv('in/wide.tsv', {WIDE_SQL}) WHERE f0 % 2 = 0"),
        f"save({WIDE_POLARS}.filter(c('f0') % 2 == 0))",
    ),
    Workload(
        "long_text",
        "D = LOAD 'in/documents.tsv' AS (id:long, body:chararray); F = FILTER D BY body MATCHES '.*kid.*';"
        " R = FOREACH F GENERATE id, SIZE(body), SUBSTRING(UPPER(body), 0, 30); STORE R INTO 'out/a';",
        copy(
            "SELECT id, length(body), upper(body)[:30]"
            " FROM tsv('in/documents.tsv', {'id':'BIGINT','body':'VARCHAR'}) WHERE body LIKE '%kid%'"
        ),
        "b = c('body'); save(tsv('in/documents.tsv', dict(id=pl.Int64, body=S)).filter(b.str.contains('kid', literal=True))"
        ".select('id', b.str.len_chars().alias('n'), b.str.to_uppercase().str.slice(0, 30)))",
    ),
    Workload(
        "small_files",
        "S = LOAD 'in/shards' AS (id:long, country:chararray, ms:int); G = GROUP S BY country;"
        " R = FOREACH G GENERATE group, COUNT(S), SUM(S.ms); STORE R INTO 'out/a';",
        copy(
            "SELECT country, count(*), sum(ms)"
            " FROM tsv('in/shards/*.tsv', {'id':'BIGINT','country':'VARCHAR','ms':'INT'}) GROUP BY country"
        ),
        "save(tsv('in/shards/*.tsv', dict(id=pl.Int64, country=S, ms=pl.Int32))"
        ".group_by('country').agg(pl.len(), c('ms').cast(pl.Int64).sum()))",
    ),
    Workload(
        "huge_group",
        "$E G = GROUP E ALL; R = FOREACH G { D = DISTINCT E.url; O = ORDER E BY ms DESC, id; T = LIMIT O 5;"
        " GENERATE COUNT(E), COUNT(D), FLATTEN(T.id); }; STORE R INTO 'out/a';",
        copy("SELECT count(*), count(DISTINCT url), unnest(arg_min(id, (-ms, id), 5)) FROM e"),
        "save(e.select(pl.len(), c('url').n_unique(), c('id').top_k_by(['ms', 'id'], 5, reverse=[False, True])))",
    ),
    Workload(
        "skewed_join",
        "$E $U J = JOIN E BY uid, U BY uid; F = FILTER J BY age < 40 AND ms < 2500;"
        " R = FOREACH F GENERATE id, url, segment, age; STORE R INTO 'out/a';",
        copy("SELECT id, url, segment, age FROM e JOIN u USING (uid) WHERE age < 40 AND ms < 2500"),
        "save(e.join(u, on='uid').filter((c('age') < 40) & (c('ms') < 2500)).select('id', 'url', 'segment', 'age'))",
    ),
    Workload(
        "many_to_many",
        "$E A = FILTER E BY id % 10 == 0; B = FILTER E BY id % 50 == 1; J = JOIN A BY ms, B BY ms;"
        " G = GROUP J BY (A::act, B::act); R = FOREACH G GENERATE FLATTEN(group), COUNT(J); STORE R INTO 'out/a';",
        copy(
            "SELECT a.act, b.act, count(*) FROM e a JOIN e b USING (ms) WHERE a.id % 10 = 0 AND b.id % 50 = 1 GROUP BY ALL"
        ),
        "save(e.filter(c('id') % 10 == 0).join(e.filter(c('id') % 50 == 1), on='ms').group_by('act', 'act_right').len())",
    ),
    Workload(
        "left_join",
        "$E $U F = FILTER E BY act == 'buy'; J = JOIN U BY uid LEFT OUTER, F BY uid;"
        " R = FOREACH J GENERATE U::uid, segment, id, ms; STORE R INTO 'out/a';",
        copy("SELECT u.uid, segment, id, ms FROM u LEFT JOIN (FROM e WHERE act = 'buy') f USING (uid)"),
        "save(u.join(e.filter(c('act') == 'buy'), on='uid', how='left').select('uid', 'segment', 'id', 'ms'))",
    ),
    Workload(
        "full_join",
        "$E A = FILTER E BY ms < 2000; B = FILTER E BY ms > 3000; J = JOIN A BY id FULL OUTER, B BY id + 1;"
        " R = FOREACH J GENERATE A::id, A::uid, B::id, B::ms; STORE R INTO 'out/a';",
        copy(
            "SELECT a.id, a.uid, b.id, b.ms FROM (FROM e WHERE ms < 2000) a FULL JOIN (FROM e WHERE ms > 3000) b ON a.id = b.id + 1"
        ),
        "b = e.filter(c('ms') > 3000).select(k=c('id') + 1, b_id='id', b_ms='ms');"
        " save(e.filter(c('ms') < 2000).join(b, left_on='id', right_on='k', how='full').select('id', 'uid', 'b_id', 'b_ms'))",
    ),
    Workload(
        "cogroup_counts",
        "$E $U G = COGROUP U BY uid, E BY uid; R = FOREACH G GENERATE group, MAX(U.age), COUNT(E); STORE R INTO 'out/a';",
        copy(
            "SELECT uid, age, coalesce(n, 0) FROM (SELECT uid, max(age) age FROM u GROUP BY uid)"
            " FULL JOIN (SELECT uid, count(*) n FROM e GROUP BY uid) USING (uid)"
        ),
        "save(u.group_by('uid').agg(c('age').max()).join(e.group_by('uid').len(), on='uid', how='full', coalesce=True)"
        ".with_columns(c('len').fill_null(0)))",
    ),
    Workload(
        "rank",
        "$E P = FOREACH E GENERATE id, ms; R = RANK P BY ms DESC; STORE R INTO 'out/a';",
        copy("SELECT rank() OVER (ORDER BY ms DESC), id, ms FROM e"),
        "save(e.select(c('ms').rank('min', descending=True).alias('r'), 'id', 'ms').sort('r'))",
    ),
    Workload(
        "top_rows",
        "$E O = ORDER E BY amount DESC, id; R = LIMIT O 100; STORE R INTO 'out/a';",
        copy("FROM e ORDER BY amount DESC NULLS LAST, id LIMIT 100"),
        "save(e.sort('amount', 'id', descending=[True, False], nulls_last=True).head(100))",
    ),
    Workload(
        "cube",
        "$E P = FOREACH E GENERATE country, act, ms; C = CUBE P BY CUBE(country, act);"
        " R = FOREACH C GENERATE FLATTEN(group), COUNT_STAR(cube), SUM(cube.ms); STORE R INTO 'out/a';",
        copy("SELECT country, act, count(*), sum(ms) FROM e GROUP BY CUBE (country, act)"),
        "t = e.group_by('country', 'act').agg(pl.len(), c('ms').cast(pl.Int64).sum()).collect().lazy();"
        " save(pl.concat([t.with_columns(pl.lit(None, S).alias(n) for n in gone).group_by('country', 'act').sum()"
        " for gone in ([], ['country'], ['act'], ['country', 'act'])]))",
    ),
    Workload(
        "dates",
        "$E D = FOREACH E GENERATE ToDate(ts, 'yyyy-MM-dd\\'T\\'HH:mm:ss', 'UTC') AS t, ms;"
        " G = GROUP D BY (ToString(t, 'yyyy-MM'), GetHour(t));"
        " R = FOREACH G GENERATE FLATTEN(group), COUNT(D), SUM(D.ms); STORE R INTO 'out/a';",
        copy(
            "SELECT strftime(t, '%Y-%m'), hour(t), count(*), sum(ms) FROM (SELECT ts::TIMESTAMP t, ms FROM e) GROUP BY ALL"
        ),
        "save(e.with_columns(t=c('ts').str.to_datetime('%Y-%m-%dT%H:%M:%S'))"
        ".group_by(m=c('t').dt.strftime('%Y-%m'), h=c('t').dt.hour()).agg(pl.len(), c('ms').cast(pl.Int64).sum()))",
    ),
    Workload(
        "strings",
        "$E R = FOREACH E GENERATE CONCAT(LOWER(country), '-', act), REPLACE(url, '/', '_'), SUBSTRING(ts, 0, 10),"
        " (ms < 1000 ? 'fast' : 'slow'); STORE R INTO 'out/a';",
        copy(
            "SELECT lower(country) || '-' || act, replace(url, '/', '_'), ts[:10], if(ms < 1000, 'fast', 'slow') FROM e"
        ),
        "save(e.select(c('country').str.to_lowercase() + '-' + c('act'), c('url').str.replace_all('/', '_', literal=True),"
        " c('ts').str.slice(0, 10), pl.when(c('ms') < 1000).then(pl.lit('fast')).otherwise(pl.lit('slow'))))",
    ),
    Workload(
        "above_average",
        "$E G = GROUP E ALL; M = FOREACH G GENERATE AVG(E.ms) AS ms; F = FILTER E BY ms > M.ms * 1.9;"
        " R = FOREACH F GENERATE id, uid, ms; STORE R INTO 'out/a';",
        copy("SELECT id, uid, ms FROM e WHERE ms > (SELECT avg(ms) FROM e) * 1.9"),
        "save(e.filter(c('ms') > c('ms').mean() * 1.9).select('id', 'uid', 'ms'))",
    ),
    Workload(
        "maps_in",
        f"{CARTS} G = GROUP C BY props#'city'; R = FOREACH G GENERATE group, COUNT(C); STORE R INTO 'out/a';",
        copy(f"SELECT split_part(split_part(props, 'city#', 2), ',', 1), count(*) FROM {CARTS_SQL} GROUP BY ALL"),
        f"save({CARTS_POLARS}.group_by(c('props').str.extract(r'city#(\\w+)')).len())",
    ),
    Workload(
        "bags_in",
        f"{CARTS} I = FOREACH C GENERATE FLATTEN(items); G = GROUP I BY sku;"
        " R = FOREACH G GENERATE group, SUM(I.n); STORE R INTO 'out/a';",
        copy(
            "SELECT split_part(item, ',', 1), sum(split_part(item, ',', 2)::INT)"
            f" FROM (SELECT unnest(string_split(items[3:-3], '),(')) item FROM {CARTS_SQL}) GROUP BY ALL"
        ),
        f"save({CARTS_POLARS}.select(c('items').str.strip_chars('{{()}}').str.split('),(')).explode('items')"
        ".select(c('items').str.split_exact(',', 1)).unnest('items').group_by('field_0').agg(c('field_1').cast(pl.Int64).sum()))",
    ),
    Workload(
        "bags_out",
        "$E G = GROUP E BY uid; R = FOREACH G { O = ORDER E BY id; GENERATE group, O.(id, act); }; STORE R INTO 'out/a';",
        copy(
            "SELECT uid, '{' || string_agg('(' || id || ',' || act || ')', ',' ORDER BY id) || '}' FROM e GROUP BY uid"
        ),
        "save(e.sort('id').group_by('uid').agg(b=pl.format('({},{})', 'id', 'act')).with_columns(b='{' + c('b').list.join(',') + '}'))",
    ),
    Workload(
        "nested_general",
        "$E G = GROUP E BY uid; R = FOREACH G { B = FILTER E BY act == 'buy'; O = ORDER E BY ts, id; F = LIMIT O 1;"
        " D = DISTINCT E.country; GENERATE group, COUNT(B), COUNT(D), FLATTEN(F.url); }; STORE R INTO 'out/a';",
        copy(
            "SELECT uid, count(*) FILTER (act = 'buy'), count(DISTINCT country), arg_min(url, (ts, id)) FROM e GROUP BY uid"
        ),
        "save(e.group_by('uid').agg((c('act') == 'buy').sum(), c('country').n_unique(), c('url').sort_by('ts', 'id').first()))",
    ),
    Workload(
        "parquet",
        "E = LOAD 'in/events.parquet' USING ParquetLoader(); F = FILTER E BY ms > 1000; G = GROUP F BY (country, act);"
        " R = FOREACH G GENERATE FLATTEN(group), COUNT_STAR(F), MAX(F.amount); STORE R INTO 'out/a';",
        copy("SELECT country, act, count(*), max(amount) FROM 'in/events.parquet' WHERE ms > 1000 GROUP BY ALL"),
        "save(pl.scan_parquet('in/events.parquet').filter(c('ms') > 1000).group_by('country', 'act').agg(pl.len(), c('amount').max()))",
    ),
    Workload(
        "gzip_out",
        "$E F = FILTER E BY ms < 1000; R = FOREACH F GENERATE id, uid, url, ts; STORE R INTO 'out/a.gz';",
        copy("SELECT id, uid, url, ts FROM e WHERE ms < 1000", "a.gz", ", COMPRESSION gzip"),
        "save(e.filter(c('ms') < 1000).select('id', 'uid', 'url', 'ts'), 'a.gz', compression='gzip')",
    ),
    Workload(
        "long_script",
        "$E A = FOREACH E GENERATE country, (long)ms AS x;"
        + "".join(f" A = FOREACH A GENERATE country, x + {n} AS x; A = FILTER A BY x != {60 * n};" for n in STEPS)
        + " G = GROUP A BY country; R = FOREACH G GENERATE group, COUNT(A), SUM(A.x); STORE R INTO 'out/a';",
        copy(
            "WITH a0 AS (SELECT country, ms::BIGINT x FROM e)"
            + "".join(
                f", a{n + 1} AS (FROM (SELECT country, x + {n} AS x FROM a{n}) WHERE x != {60 * n})" for n in STEPS
            )
            + f" SELECT country, count(*), sum(x) FROM a{len(STEPS)} GROUP BY country"
        ),
        "a = e.select('country', x=c('ms').cast(pl.Int64))\n"
        f"for n in range({len(STEPS)}): a = a.with_columns(c('x') + n).filter(c('x') != 60 * n)\n"
        "save(a.group_by('country').agg(pl.len(), c('x').sum()))",
    ),
]
