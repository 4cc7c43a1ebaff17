package snout;

import java.io.IOException;
import org.apache.pig.EvalFunc;
import org.apache.pig.data.Tuple;

/** A built-in function for Java code to call or extend. snout makes a subclass for each, and does the work. */
public abstract class Builtin<T> extends EvalFunc<T> {
    private final String name;
    private final String[] options;

    protected Builtin(String name, String... options) {
        this.name = name;
        this.options = options;
    }

    protected Object call(Tuple input) throws IOException {
        return Host.ask("call", name, Host.tuple((Object[]) options), input);
    }
}
