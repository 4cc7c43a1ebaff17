package org.apache.pig.builtin;

import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** snout takes every Java function for one, so this changes nothing. */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
public @interface Nondeterministic {}
