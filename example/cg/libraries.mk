# ISO C's dialect would keep each multiplication apart from its addition.
$(OBJ)/example/cg/tasks.o: private override CFLAGS += -ffp-contract=fast
