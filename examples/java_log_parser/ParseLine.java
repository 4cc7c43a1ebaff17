package weblog;

import java.io.IOException;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.pig.EvalFunc;
import org.apache.pig.PigWarning;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;
import org.apache.pig.data.TupleFactory;
import org.apache.pig.impl.logicalLayer.schema.Schema;

/** The client, day and method of a line in the common log format. */
public class ParseLine extends EvalFunc<Tuple> {
    private static final Pattern LINE = Pattern.compile("(\\S+) \\S+ \\S+ \\[([^:]+)[^\\]]*\\] \"([A-Z]+) .*");

    @Override
    public Tuple exec(Tuple arguments) throws IOException {
        Matcher line = LINE.matcher((String) arguments.get(0));
        if (!line.matches()) {
            warn("not a request: " + arguments.get(0), PigWarning.UDF_WARNING_1);
            return null;
        }
        return TupleFactory.getInstance().newTuple(Arrays.asList(line.group(1), line.group(2), line.group(3)));
    }

    /** Several fields stand for a tuple of them. */
    @Override
    public Schema outputSchema(Schema input) {
        Schema fields = new Schema();
        for (String name : Arrays.asList("client", "day", "method")) {
            fields.add(new Schema.FieldSchema(name, DataType.CHARARRAY));
        }
        return fields;
    }
}
