package org.apache.pig.builtin;

import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.concurrent.TimeUnit;

/** Accepted, but snout sets no time limit. */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
public @interface MonitoredUDF {
    TimeUnit timeUnit() default TimeUnit.SECONDS;
    int duration() default 10;
    int[] intDefault() default {};
    long[] longDefault() default {};
    float[] floatDefault() default {};
    double[] doubleDefault() default {};
    String[] stringDefault() default {};
}
