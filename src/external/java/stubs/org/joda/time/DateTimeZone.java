package org.joda.time;

/** Only for compiling snout's classes where Joda-Time is missing. It is never on the class path. */
public abstract class DateTimeZone {
    public static DateTimeZone forID(String id) {
        return null;
    }

    public static void setDefault(DateTimeZone zone) {}

    public final String getID() {
        return null;
    }
}
