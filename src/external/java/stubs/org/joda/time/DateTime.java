package org.joda.time;

/** Only for compiling snout's classes where Joda-Time is missing. It is never on the class path. */
public final class DateTime {
    public DateTime(long millis, DateTimeZone zone) {}

    public long getMillis() {
        return 0;
    }

    public DateTimeZone getZone() {
        return null;
    }
}
