package org.apache.pig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.pig.data.DataBag;
import org.apache.pig.data.DefaultDataBag;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.PigContext;
import snout.Host;

/** Runs the initial class on each tuple, the intermediate one on each batch, and the final one on their results. */
public abstract class AlgebraicEvalFunc<T> extends AccumulatorEvalFunc<T> implements Algebraic {
    private final String[] arguments;
    private final Map<String, EvalFunc<?>> stages = new HashMap<>();
    private DataBag partials = new DefaultDataBag();

    public AlgebraicEvalFunc(String... arguments) {
        this.arguments = arguments;
    }

    @Override public abstract String getInitial();
    @Override public abstract String getIntermed();
    @Override public abstract String getFinal();

    @Override
    public void accumulate(Tuple batch) throws IOException {
        DataBag firsts = new DefaultDataBag();
        for (Tuple row : (DataBag) batch.get(0)) {
            DataBag single = new DefaultDataBag();
            single.add(row);
            firsts.add((Tuple) run(getInitial(), single));
        }
        partials.add((Tuple) run(getIntermed(), firsts));
    }

    @Override
    @SuppressWarnings("unchecked")
    public T getValue() {
        try {
            return (T) run(getFinal(), partials);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Override
    public void cleanup() {
        partials = new DefaultDataBag();
    }

    private Object run(String stage, DataBag rows) throws IOException {
        if (!stages.containsKey(stage)) {
            FuncSpec spec = new FuncSpec(stage);
            spec.setCtorArgs(spec.getCtorArgs() == null ? arguments : spec.getCtorArgs());
            stages.put(stage, (EvalFunc<?>) PigContext.instantiateFuncFromSpec(spec));
        }
        return stages.get(stage).exec(Host.tuple(rows));
    }
}
