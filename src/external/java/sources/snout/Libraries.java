package snout;

import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;

/** The only code that runs Joda-Time or commons-logging, so that all else works without them. */
public final class Libraries {
    private Libraries() {}

    /** Null without commons-logging. A function that then uses its log fails for want of the class, and is told. */
    public static Log logFor(Class<?> owner) {
        try {
            return LogFactory.getLog(owner);
        } catch (NoClassDefFoundError missing) {
            return null;
        }
    }

    public static boolean isDateTime(Object value) {
        return isDateTimeClass(value.getClass());
    }

    public static boolean isDateTimeClass(Class<?> type) {
        return type.getName().equals("org.joda.time.DateTime");
    }

    static Object dateTime(long millis, String zone) {
        return new DateTime(millis, DateTimeZone.forID(zone));
    }

    static Object[] millisAndZone(Object time) {
        return new Object[] {((DateTime) time).getMillis(), ((DateTime) time).getZone().getID()};
    }

    static void setDefaultZone(String id) {
        try {
            if (id != null) {
                DateTimeZone.setDefault(DateTimeZone.forID(id));
            }
        } catch (NoClassDefFoundError missing) {
            // Then there are no datetimes to have a zone.
        }
    }
}
