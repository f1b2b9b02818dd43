include ../../mk/example_folder.mk
