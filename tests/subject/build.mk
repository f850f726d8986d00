# SPDX-License-Identifier: GPL-2.0-only
# What the tests of `etop record` profile. Unoptimised, it keeps every frame.

SUBJECT := $(BUILD)/tests/subject
SUBJECT_FLAGS := -O0 -g $(WARNINGS)
SUBJECT_HEADERS := $(wildcard tests/subject/*.h)

$(SUBJECT)/libsubject.so: tests/subject/library.cc $(SUBJECT_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(SUBJECT_FLAGS) -fno-exceptions -fPIC -shared \
		-Wl,--build-id=0xe709e709e709e709 -o $@ $<
	objcopy --only-keep-debug $@ $(@:.so=.debug)
	objcopy --strip-all --add-gnu-debuglink=$(@:.so=.debug) $@

$(SUBJECT)/subject: tests/subject/subject.c $(SUBJECT)/libsubject.so
	$(CC) $(SUBJECT_FLAGS) -fPIE -pie -pthread -o $@ $< \
		-L$(@D) -lsubject -Wl,-rpath,'$$ORIGIN'

# As a user would build it, with no thought of a profiler.
$(SUBJECT)/alternate: tests/subject/alternate.c $(SUBJECT_HEADERS)
	@mkdir -p $(@D)
	$(CC) -O2 $(WARNINGS) -o $@ $<

$(SUBJECT)/Alternate.class: tests/subject/Alternate.java
	javac -Xlint:all -Werror -d $(@D) $<

$(SUBJECT)/draw $(SUBJECT)/chronicle: %: %.o $(BUILD)/user/command.a \
		$(BUILD)/libetop.a
	$(TEST_CC) -o $@ $^ $(COMMAND_LIBS)

# For the tests of `etop stat`. A static program starts quickly in a guest.
$(SUBJECT)/interpreter: tests/subject/interpreter.c $(SUBJECT_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) -static -o $@ $<

# The first definition of a call is the one that counts: that of staged.c.
$(SUBJECT)/staged.o: private WARNINGS += -Wno-unused-parameter
$(SUBJECT)/staged: $(BUILD)/user/etop/main.o $(SUBJECT)/staged.o \
		$(BUILD)/user/command.a $(BUILD)/libetop.a
	$(TEST_CC) -Wl,--allow-multiple-definition -o $@ $^ $(COMMAND_LIBS)

$(BUILD)/tests/selftests/stat_joules: private LIBETOP_LIBS += -ljson-c

test-programs: $(addprefix $(SUBJECT)/,alternate interpreter \
		       $(if $(ARM64),,subject draw staged))
