package snout;

import java.lang.reflect.InvocationTargetException;
import org.apache.pig.PigException;
import org.apache.pig.data.Tuple;

/** Words a throwable for the user. */
final class Failures {
    private static final int MAX_FRAMES = 8;
    private static final int MAX_CAUSES = 8;
    private static final String[] NOT_THE_USERS = {
            "snout.", "org.apache.pig.", "org.apache.hadoop.", "java.", "jdk.", "sun."};

    private Failures() {}

    /** The text with the user's own frames, the row, and the class or member that is missing if one is. */
    static Tuple describe(Throwable failure, int row) {
        StringBuilder text = new StringBuilder();
        String missing = null;
        for (int depth = 0; failure != null && depth < MAX_CAUSES; failure = failure.getCause(), depth++) {
            if (failure instanceof InvocationTargetException) {
                continue;
            }
            text.append(text.length() == 0 ? "" : "\ncaused by ")
                    .append(failure instanceof PigException && failure.getMessage() != null ? failure.getMessage()
                                                                                            : failure.toString());
            appendFrames(failure, text);
            if (failure instanceof NoClassDefFoundError || failure instanceof IncompatibleClassChangeError
                    || failure instanceof ClassNotFoundException) {
                missing = String.valueOf(failure.getMessage()).replace('/', '.');
                break;
            }
        }
        return Host.tuple(text.toString(), row, missing);
    }

    private static void appendFrames(Throwable failure, StringBuilder text) {
        int shown = 0;
        for (StackTraceElement frame : failure.getStackTrace()) {
            boolean isUsers = true;
            for (String prefix : NOT_THE_USERS) {
                isUsers &= !frame.getClassName().startsWith(prefix);
            }
            if ((isUsers || frame.getClassName().contains(".piggybank.")) && shown++ < MAX_FRAMES) {
                text.append("\n    at ").append(frame);
            }
        }
    }
}
