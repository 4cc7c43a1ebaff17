package snout;

import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.pig.backend.executionengine.ExecException;
import org.apache.pig.data.DefaultTuple;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.util.UDFContext;

/** A worker's side of the conversation with snout, which `external/worker.rs` describes. */
public final class Host {
    private static DataInputStream in;
    private static OutputStream out;
    private static final Encoder ENCODER = new Encoder();
    private static final Map<Object, Instance> INSTANCES = new HashMap<>();
    /** For each kind of warning, its count and first message. */
    private static final Map<String, Object[]> WARNINGS = new LinkedHashMap<>();
    private static byte[] frame = new byte[0];
    /** The row of the batch that is being worked on, for errors. */
    static int row;

    private Host() {}

    public static void serve(InputStream requests, OutputStream replies) throws IOException {
        in = new DataInputStream(requests);
        out = replies;
        while (true) {
            try {
                receive();
            } catch (EOFException closed) {
                return;
            }
            row = -1;
            try {
                Object result = handle((Tuple) new Decoder(frame).read());
                row = -1;
                send(tuple("ok", takeWarnings(), result));
            } catch (Throwable failure) {
                // What the instances hold may be all the memory there is.
                if (failure instanceof OutOfMemoryError) {
                    INSTANCES.clear();
                }
                send(tuple("error", takeWarnings(), Failures.describe(failure, row)));
            }
        }
    }

    /** Has snout do something that it knows how to, so that it need not be written twice. */
    public static synchronized Object ask(String question, Object... arguments) throws ExecException {
        try {
            send(tuple("ask", tuple(), tuple(question, tuple(arguments))));
            receive();
        } catch (IOException lost) {
            throw new ExecException(lost);
        }
        Tuple answer = (Tuple) new Decoder(frame).read();
        if (answer.get(0) != null) {
            throw new ExecException((String) answer.get(0));
        }
        return answer.get(1);
    }

    public static synchronized void warn(String message, Enum<?> kind) {
        Object[] known = WARNINGS.get(String.valueOf(kind));
        WARNINGS.put(String.valueOf(kind),
                new Object[] {String.valueOf(kind), known == null ? 1 : (Integer) known[1] + 1,
                        known == null ? message : known[2]});
    }

    public static Tuple tuple(Object... members) {
        return new DefaultTuple(new ArrayList<>(Arrays.asList(members)));
    }

    private static Object handle(Tuple request) throws Exception {
        Object id = request.get(1);
        if (request.get(0).equals("open")) {
            INSTANCES.put(id, Instance.open((Tuple) request.get(2)));
            return null;
        }
        Instance instance = request.get(0).equals("close") ? INSTANCES.remove(id) : INSTANCES.get(id);
        if (instance == null) {
            throw new IllegalStateException("Java ran out of memory and lost its functions");
        }
        UDFContext.setUdfContext(instance.context);
        return instance.handle((String) request.get(0), (Tuple) request.get(2));
    }

    private static synchronized Tuple takeWarnings() {
        Tuple warnings = tuple();
        for (Object[] warning : WARNINGS.values()) {
            warnings.append(tuple(warning));
        }
        WARNINGS.clear();
        return warnings;
    }

    private static void receive() throws IOException {
        int length = Integer.reverseBytes(in.readInt());
        if (frame.length < length) {
            frame = new byte[length + length / 8];
        }
        in.readFully(frame, 0, length);
    }

    private static void send(Tuple message) throws IOException {
        ENCODER.writeFrame(message, out);
    }
}
