package snout;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.pig.Accumulator;
import org.apache.pig.EvalFunc;
import org.apache.pig.FuncSpec;
import org.apache.pig.data.DataType;
import org.apache.pig.data.DefaultTuple;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.logicalLayer.schema.Schema.FieldSchema;
import org.apache.pig.tools.pigstats.PigStatusReporter;

/** An EvalFunc. As in Pig, one object is asked for the schema and another sees the rows. */
final class Evaluating extends Instance {
    private EvalFunc<?> running;

    @Override
    Object handle(String request, Tuple arguments) throws Exception {
        switch (request) {
            case "overloads":
                return overloads();
            case "schema":
                return declarations(Schemas.fromValue(arguments.get(0)));
            case "start":
                return start(Schemas.fromValue(arguments.get(0)));
            case "call":
                return call(
                        (Integer) arguments.get(0), (Boolean) arguments.get(1), ((Tuple) arguments.get(2)).getAll());
            case "accumulate":
                return accumulate(
                        (Integer) arguments.get(0), (Boolean) arguments.get(1), ((Tuple) arguments.get(2)).getAll());
            default:
                if (running != null) {
                    running.finish();
                }
                return null;
        }
    }

    private EvalFunc<?> function(Schema input) throws Exception {
        EvalFunc<?> function = create(EvalFunc.class);
        function.setUDFContextSignature(signature);
        function.setInputSchema(input);
        return function;
    }

    /** Whether the last parameter may repeat, and then the class, arguments and parameters of each overload. */
    private Tuple overloads() throws Exception {
        EvalFunc<?> function = create(EvalFunc.class);
        List<FuncSpec> specs = function.getArgToFuncMapping();
        Tuple overloads = Host.tuple(function.getSchemaType() == EvalFunc.SchemaType.VARARG);
        for (FuncSpec overload : specs == null ? Collections.<FuncSpec>emptyList() : specs) {
            String[] given = overload.getCtorArgs() == null || spec.getCtorArgs().length > 0 ? spec.getCtorArgs()
                                                                                             : overload.getCtorArgs();
            overloads.append(Host.tuple(overload.getClassName(), Host.tuple((Object[]) given),
                    Schemas.toValue(overload.getInputArgsSchema())));
        }
        return overloads;
    }

    /** What `outputSchema` says, the type that `exec` gives, and whether the bag may come in parts. */
    private Tuple declarations(Schema input) throws Exception {
        EvalFunc<?> function = function(input);
        Schema given = new Schema(new FieldSchema(null, DataType.findType(function.getReturnType())));
        return Host.tuple(
                Schemas.toValue(function.outputSchema(input)), Schemas.toValue(given), function instanceof Accumulator);
    }

    private Object start(Schema input) throws Exception {
        declarations(input == null ? null : input.clone());
        startJob(settings);
        running = function(input);
        running.setReporter(PigStatusReporter.getInstance());
        running.setPigLogger(PigStatusReporter.getInstance());
        return null;
    }

    private Tuple call(int rows, boolean isSpread, List<Object> columns) throws IOException {
        List<Object> results = new ArrayList<>(rows);
        for (int row = 0; row < rows; row++) {
            Tuple arguments = argumentsOf(row, columns);
            results.add(running.exec(isSpread ? (Tuple) arguments.get(0) : arguments));
        }
        return new DefaultTuple(results);
    }

    /** Each row ends a bag, but for the last one if that goes on in the next request. */
    private Tuple accumulate(int rows, boolean lastGoesOn, List<Object> columns) throws IOException {
        Accumulator<?> accumulator = (Accumulator<?>) running;
        List<Object> results = new ArrayList<>(rows);
        for (int row = 0; row < rows; row++) {
            accumulator.accumulate(argumentsOf(row, columns));
            if (row < rows - 1 || !lastGoesOn) {
                results.add(accumulator.getValue());
                accumulator.cleanup();
            }
        }
        return new DefaultTuple(results);
    }

    private static Tuple argumentsOf(int row, List<Object> columns) throws IOException {
        Host.row = row;
        List<Object> arguments = new ArrayList<>(columns.size());
        for (Object column : columns) {
            arguments.add(((Tuple) column).get(row));
        }
        return new DefaultTuple(arguments);
    }
}
