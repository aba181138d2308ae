from itemfair.cli import start

start()
