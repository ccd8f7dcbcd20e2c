echo asked >> asked.log
echo 'I do not know.'
