# Prints the five most frequent words of this file, as JSON and as YAML.
require 'json'
require 'yaml'

words = File.read(__FILE__).scan(/[a-z]+/).tally.min_by(5) { |word, count| [-count, word] }.to_h
puts JSON.generate(words), words.to_yaml
